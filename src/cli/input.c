#include "cli/input.h"

#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "cli/output.h"
#include "cli/usage.h"
#include "read/sniff.h"

enum { PIPE_BYTES = 256 << 10 };

static struct quota no_limit = {.limit = SIZE_MAX};
static const struct upload_space in_memory = {&no_limit, &no_limit};
/* Written beforehand, since a signal's handler cannot format it. */
static char changed_message[PATH_MAX + 100];

/* Reading a mapped page that its file no longer has raises SIGBUS. */
static _Noreturn void fail_as_changed(int signal)
{
    (void)signal;
    output_discard(); /* NOLINT(bugprone-signal-handler): it only calls unlink */
    ssize_t written = write(STDERR_FILENO, changed_message, strlen(changed_message));
    (void)written;
    _exit(EXIT_UNUSABLE);
}

static void map_file(struct input *input)
{
    snprintf(changed_message, sizeof changed_message,
             "shaped: %s changed while it was being read; try again once it is written\n", input->path);
    signal(SIGBUS, fail_as_changed);
    input->mapping_size = (size_t)input->status.st_size;
    input->mapped_file = fileno(input->file);
    input->mapping = mmap(NULL, input->mapping_size, PROT_READ, MAP_PRIVATE, input->mapped_file, 0);
    if (input->mapping == MAP_FAILED)
        usage_fail("cannot read %s: %m", input->path);
    input->body.bytes = (struct text){input->mapping, input->mapping_size};
}

static void check_kept(const struct input *input, const struct upload *upload, enum upload_status status)
{
    if (status != UPLOAD_OK)
        usage_fail("cannot keep %s in %s: %m", input->path,
                   status == UPLOAD_NO_MEMORY ? "memory" : upload->space->directory);
}

/* Stops just past the largest body, which the library then refuses. */
static void read_stream(struct input *input, enum shaped_kind kind, bool keeps_weights)
{
    static char piece[PIPE_BYTES];
    static struct upload_space on_disk = {&no_limit, &no_limit};
    const char *folder = getenv("TMPDIR");
    on_disk.directory = folder && *folder ? folder : "/tmp";
    signal(SIGXFSZ, SIG_IGN);
    struct upload *stream = &input->stream;
    *stream =
        (struct upload){keeps_weights ? &on_disk : &in_memory, .drops_weights = kind == SHAPED_GRAPH && !keeps_weights};
    /* The writer then waits less often. It fails, harmlessly, for what is not a pipe. */
    fcntl(fileno(input->file), F_SETPIPE_SZ, PIPE_BYTES);
    ssize_t size = 0;
    for (size_t total = 0;
         total <= SHAPED_MAX_ONNX_BYTES && (size = read(fileno(input->file), piece, sizeof piece)) > 0;
         total += (size_t)size)
        check_kept(input, stream, upload_append(stream, piece, (size_t)size));
    if (size < 0)
        usage_fail("cannot read %s: %m", input->path);
    check_kept(input, stream, upload_finish(stream));
    input->body = upload_body(stream);
    if (stream->spooled) {
        input->mapping = stream->bytes;
        input->mapping_size = stream->size;
        input->mapped_file = stream->file;
    }
}

struct input input_open(const char *path, enum shaped_kind kind, bool keeps_weights)
{
    struct input input = {
        .path = path, .file = strcmp(path, "-") == 0 ? stdin : fopen(path, "rbe"), .graph.space = &in_memory};
    if (!input.file || fstat(fileno(input.file), &input.status) != 0)
        usage_fail("cannot read %s: %m", path);
    if (S_ISREG(input.status.st_mode) && input.status.st_size > 0)
        map_file(&input);
    else
        read_stream(&input, kind, keeps_weights);
    bool is_large = input.mapping_size > UPLOAD_MEMORY_LIMIT && input.mapping_size <= SHAPED_MAX_ONNX_BYTES;
    if (keeps_weights && is_large && kind == SHAPED_GRAPH && is_read_as_onnx(input.body.bytes)) {
        check_kept(&input, &input.graph, upload_filter_mapping(&input.graph, input.mapping, input.mapping_size));
        input.body = upload_body(&input.graph);
    }
    return input;
}

static bool is_same_version(const struct stat *a, const struct stat *b)
{
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino && a->st_size == b->st_size &&
           a->st_mtim.tv_sec == b->st_mtim.tv_sec && a->st_mtim.tv_nsec == b->st_mtim.tv_nsec;
}

/* By its path where it has one, so that a file that has taken its place counts as a change. */
static bool has_changed(const struct input *input)
{
    struct stat now;
    bool is_known = (input->file != stdin && stat(input->path, &now) == 0) || fstat(fileno(input->file), &now) == 0;
    return is_known && !is_same_version(&now, &input->status);
}

void input_close(struct input *input)
{
    bool is_file = input->mapping && !input->stream.spooled;
    if (is_file && has_changed(input))
        fail_as_changed(0);
    if (is_file)
        munmap(input->mapping, input->mapping_size);
    upload_release(&input->stream);
    upload_release(&input->graph);
    fclose(input->file);
}
