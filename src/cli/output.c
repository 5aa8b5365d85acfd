#include "cli/output.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli/usage.h"
#include "server/reply_reader.h"

/* Static, for the handlers of signals and of exit. */
static char target[PATH_MAX], draft[PATH_MAX + 32];
static volatile sig_atomic_t has_draft;

void output_discard(void)
{
    if (has_draft)
        unlink(draft);
}

static void discard_and_end(int number)
{
    output_discard();
    signal(number, SIG_DFL);
    raise(number);
}

/* The length of the path up to and with its last slash. */
static int folder_length(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? (int)(slash - path + 1) : 0;
}

static bool is_same_file(const struct stat *a, const struct stat *b)
{
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

/* The new file takes the old one's owner where we may give it, and its permissions. */
static bool take_permissions(int file, const struct stat *old)
{
    mode_t mask = umask(0);
    umask(mask);
    if (!old)
        return fchmod(file, 0666 & ~mask) == 0;
    bool has_group = fchown(file, old->st_uid, old->st_gid) == 0 || fchown(file, (uid_t)-1, old->st_gid) == 0;
    /* Another group may do only what the old file let everyone do. */
    mode_t mode = has_group ? old->st_mode : old->st_mode & (~(mode_t)S_IRWXG | (old->st_mode & S_IRWXO) << 3);
    return fchmod(file, mode & 07777) == 0;
}

/* `old` is NULL if there is no such file yet. A symbolic link stays one, and its target is replaced. */
static int open_draft(const char *path, const struct stat *old)
{
    static const int endings[] = {SIGHUP, SIGINT, SIGTERM, SIGPIPE};
    if (old && (access(path, W_OK) != 0 || !realpath(path, target)))
        return -1;
    if (!old && snprintf(target, sizeof target, "%s", path) >= (int)sizeof target) {
        errno = ENAMETOOLONG;
        return -1;
    }
    snprintf(draft, sizeof draft, "%.*s.shaped-XXXXXX", folder_length(target), target);
    atexit(output_discard);
    for (size_t i = 0; i < sizeof endings / sizeof *endings; i++)
        if (signal(endings[i], discard_and_end) == SIG_IGN)
            signal(endings[i], SIG_IGN);
    int file = mkostemp(draft, O_CLOEXEC);
    has_draft = file >= 0;
    return has_draft && take_permissions(file, old) ? file : -1;
}

static bool copy_reply(int file, const struct shaped_reply *reply, const struct input *input)
{
    static char block[REPLY_READ_BYTES];
    struct reply_reader reader = {reply, input->mapping, input->mapping_size, input->mapped_file};
    for (ssize_t size; (size = reply_read(&reader, block, sizeof block)) != 0;) {
        if (size < 0)
            usage_fail("cannot read %s: %m", input->path);
        for (ssize_t done = 0, written; done < size; done += written)
            if ((written = write(file, block + done, (size_t)(size - done))) <= 0)
                return false;
    }
    return true;
}

void output_write(const char *path, const struct shaped_reply *reply, const struct input *input)
{
    bool is_stdout = strcmp(path, "-") == 0;
    if (is_stdout && isatty(STDOUT_FILENO))
        usage_fail("an ONNX file is not for a terminal; name a file with -o");
    struct stat old;
    bool exists = !is_stdout && stat(path, &old) == 0;
    /* A limit on the size of files then fails a write, like a full disk. */
    signal(SIGXFSZ, SIG_IGN);
    int file = is_stdout                         ? STDOUT_FILENO
               : exists && !S_ISREG(old.st_mode) ? open(path, O_WRONLY | O_CLOEXEC)
                                                 : open_draft(path, exists ? &old : NULL);
    /* Any other file can be written again, so only the input's replacement is worth waiting for the disk. */
    bool replaces_input = has_draft && exists && is_same_file(&old, &input->status);
    if (file < 0 || !copy_reply(file, reply, input) || (replaces_input && fsync(file) != 0) ||
        (!is_stdout && close(file) != 0))
        usage_fail("cannot write %s: %m", is_stdout ? "the model" : path);
}

void output_commit(void)
{
    if (has_draft && rename(draft, target) != 0)
        usage_fail("cannot write %s: %m", target);
    has_draft = false;
}

void output_refuse_input(const char *path, const struct input *input)
{
    struct stat output;
    if (strcmp(path, "-") != 0 && stat(path, &output) == 0 && S_ISREG(output.st_mode) &&
        is_same_file(&output, &input->status))
        usage_fail("%s is the input, whose weights would be lost; name another output", path);
}

/* Looks up a path that is relative to a model's folder. */
static bool stat_beside(const char *model, const char *relative, struct stat *status)
{
    char path[PATH_MAX];
    return snprintf(path, sizeof path, "%.*s%s", folder_length(model), model, relative) < (int)sizeof path &&
           stat(path, status) == 0;
}

void output_check_external_data(const char *path, struct shaped_result *result, const struct input *input)
{
    struct stat output, from, to;
    bool exists = stat(path, &output) == 0, is_piped = strcmp(input->path, "-") == 0;
    if (strcmp(path, "-") == 0 || (exists && !S_ISREG(output.st_mode)))
        return;
    bool moves =
        is_piped || !stat_beside(input->path, ".", &from) || !stat_beside(path, ".", &to) || !is_same_file(&from, &to);
    const char *location, *first_lost = NULL;
    size_t lost = 0;
    for (size_t i = 0; (location = shaped_result_external_file(result, i)); i++) {
        bool was_found = !is_piped && stat_beside(input->path, location, &from);
        bool is_found = stat_beside(path, location, &to);
        if (exists && ((was_found && is_same_file(&from, &output)) || (is_found && is_same_file(&to, &output))))
            usage_fail("%s holds the model's weights, as external data; name another output", path);
        if (moves && (!is_found || (was_found && from.st_size != to.st_size)) && !lost++)
            first_lost = location;
    }
    if (!lost)
        return;
    fputs("shaped: warning: the model refers to external data in ", stderr);
    for (const char *c = first_lost; *c; c++)
        fputc((unsigned char)*c < ' ' ? '?' : *c, stderr);
    if (lost > 1)
        fprintf(stderr, " and %zu more", lost - 1);
    fprintf(stderr, ", which the folder of %s does not have; copy the data there, or write beside the input\n", path);
}
