#include "cli/commands.h"

#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli/flags.h"
#include "cli/input.h"
#include "cli/output.h"
#include "cli/usage.h"

static _Noreturn void print_help(const char *command)
{
    printf("Usage: shaped %s FILE [OPTION]...\n"
           "Prints what POST /%s would answer for FILE, or for standard input if FILE is -.\n\n"
           "  --bind batch=8,seq=128        give symbols values\n"
           "  --bind seq=1..512,all=2*seq   prove that it runs at every size in a range\n"
           "  --depth 2                     sum up by scope, down to this depth\n"
           "  --input pixels:batch,3,h,w    replace an input's shape; may be repeated\n"
           "  --input pixels:uint8[8,3,h,w] replace its dtype too\n"
           "  --nodes errors                leave out the nodes that are ok\n"
           "  --include values,layout,cost  add fields\n"
           "  --include memory              estimate the peak memory of inference\n"
           "  --train adam                  or of a training step; also sgd, momentum and adamw\n"
           "  --amp bfloat16                under autocast; also float16\n"
           "  --fit 24G                     allow only the sizes whose peak is within this\n"
           "  --strict                      fail on warnings too\n"
           "  --color auto|always|never     colour the text; auto does so on a terminal, unless NO_COLOR is set\n"
           "  --json                        print JSON in place of a table\n"
           "  -o, --output OUT.onnx         also write a .onnx FILE with its shapes declared; OUT may be FILE\n"
           "  --format weightless           print or write a .onnx FILE without its weights, and nothing else\n"
           "  --request-work N              allow this many steps, in place of what the model's size allows\n"
           "  --request-memory SIZE         allow this much memory, such as 4G\n\n"
           "The exit status is 0, 1 for a model with errors (or warnings, under --strict),\n"
           "or 2 for input that cannot be read.\n",
           command, command);
    exit(EXIT_SUCCESS);
}

/* The library's `color`, for the flag's, or NULL. NO_COLOR is described at https://no-color.org. */
static const char *color_for(const char *flag, FILE *out)
{
    if (flag && strcmp(flag, "auto") != 0) {
        if (strcmp(flag, "always") != 0 && strcmp(flag, "never") != 0)
            usage_fail("--color takes auto, always or never, not \"%s\"", flag);
        return flag;
    }
    const char *no_color = getenv("NO_COLOR"), *terminal = getenv("TERM");
    bool is_plain = (no_color && *no_color) || (terminal && strcmp(terminal, "dumb") == 0);
    return !is_plain && isatty(fileno(out)) ? "always" : "never";
}

/* Prints and frees the reply. A refusal in words goes to stderr; JSON is for a program, and goes to stdout
 * unless a model is expected there. */
static int finish(struct shaped_reply reply, bool is_stdout_taken)
{
    int status = reply.status == SHAPED_OK        ? EXIT_SUCCESS
                 : reply.status == SHAPED_INVALID ? EXIT_MODEL_ERRORS
                                                  : EXIT_UNUSABLE;
    FILE *out = is_stdout_taken || (status == EXIT_UNUSABLE && !strstr(reply.content_type, "json")) ? stderr : stdout;
    bool written = fwrite(reply.body, 1, reply.size, out) == reply.size && fflush(out) == 0;
    shaped_reply_free(&reply);
    if (!written)
        usage_fail("cannot write the answer: %m");
    return status;
}

/* Writes the model to `path` unless it has errors, and returns what to print. If the model itself has gone to stdout,
 * that is nothing. */
static struct shaped_reply infer_and_write(enum shaped_kind kind, const struct input *input,
                                           const struct shaped_request *request, const char *path)
{
    struct shaped_result *result = body_analyse(kind, input->body, request);
    struct shaped_reply model = shaped_result_write(result, SHAPED_ONNX);
    struct shaped_reply answer = model.status == SHAPED_OK && strcmp(path, "-") == 0
                                     ? (struct shaped_reply){SHAPED_OK, .body = ""}
                                     : shaped_result_write(result, SHAPED_AS_REQUESTED);
    if (answer.status == SHAPED_OK) {
        output_check_external_data(path, result, input);
        output_write(path, &model, input);
    } else if (answer.status == SHAPED_INVALID) {
        fprintf(stderr, "shaped: the model has %s, so it is not written\n",
                shaped_result_error(result, 0) ? "errors" : "warnings");
    }
    shaped_reply_free(&model);
    shaped_result_free(result);
    return answer;
}

/* Returns what to print, which is nothing unless it is refused. */
static struct shaped_reply write_weightless(enum shaped_kind kind, const struct input *input,
                                            const struct shaped_request *request, const char *path)
{
    struct shaped_result *result = body_analyse(kind, input->body, request);
    struct shaped_reply model = shaped_result_write(result, SHAPED_WEIGHTLESS);
    struct shaped_reply answer = {SHAPED_OK, .body = ""};
    if (model.status == SHAPED_OK) {
        output_refuse_input(path, input);
        output_check_external_data(path, result, input);
        output_write(path, &model, input);
    } else {
        answer = shaped_result_write(result, SHAPED_TEXT);
    }
    shaped_reply_free(&model);
    shaped_result_free(result);
    return answer;
}

int command_infer(enum shaped_kind kind, int argc, char **argv)
{
    enum { PASSED_ON = 1, FORMAT, JSON, COLOR, WORK, MEMORY };
    static const struct option flags[] = {
        {"bind", required_argument, NULL, PASSED_ON},
        {"input", required_argument, NULL, PASSED_ON},
        {"nodes", required_argument, NULL, PASSED_ON},
        {"depth", required_argument, NULL, PASSED_ON},
        {"train", required_argument, NULL, PASSED_ON},
        {"amp", required_argument, NULL, PASSED_ON},
        {"fit", required_argument, NULL, PASSED_ON},
        {"include", required_argument, NULL, PASSED_ON},
        {"strict", no_argument, NULL, PASSED_ON},
        {"color", required_argument, NULL, COLOR},
        {"format", required_argument, NULL, FORMAT},
        {"json", no_argument, NULL, JSON},
        {"request-work", required_argument, NULL, WORK},
        {"request-memory", required_argument, NULL, MEMORY},
        {"output", required_argument, NULL, 'o'},
        {"help", no_argument, NULL, 'h'},
        {NULL},
    };
    const char *command = argv[1], *work = NULL, *memory = NULL, *output = NULL, *color = NULL;
    /* Static, so that the exits below leak nothing. */
    static struct shaped_option *options;
    options = calloc((size_t)argc, sizeof *options);
    if (!options)
        usage_fail("%m");
    options[0] = (struct shaped_option){"format", "text"};
    struct shaped_request request = {.options = options, .option_count = 1};
    optind = 2;
    for (int flag, index = 0; (flag = getopt_long(argc, argv, "ho:", flags, &index)) != -1;) {
        if (flag == PASSED_ON)
            options[request.option_count++] = (struct shaped_option){flags[index].name, optarg};
        else if (flag == FORMAT || flag == JSON)
            options[0].value = flag == JSON ? "json" : optarg;
        else if (flag == COLOR)
            color = optarg;
        else if (flag == WORK)
            work = optarg;
        else if (flag == MEMORY)
            memory = optarg;
        else if (flag == 'o')
            output = optarg;
        else if (flag == 'h')
            print_help(command);
        else
            usage_fail("see shaped %s --help", command);
    }
    if (argc - optind != 1)
        usage_fail("%s takes one FILE, or - for standard input", command);
    request.budget = flags_read_budget(memory, work);
    bool is_weightless = strcmp(options[0].value, "weightless") == 0;
    if (is_weightless || strcmp(options[0].value, "onnx") == 0) {
        options[0].value = "text";
        output = output ? output : "-";
    }
    bool is_stdout_taken = output && strcmp(output, "-") == 0;
    options[request.option_count++] =
        (struct shaped_option){"color", color_for(color, is_stdout_taken ? stderr : stdout)};

    struct input input = input_open(argv[optind], kind, output && !is_weightless);
    struct shaped_reply reply =
        output ? (is_weightless ? write_weightless : infer_and_write)(kind, &input, &request, output)
               : body_infer(kind, input.body, &request);
    input_close(&input);
    output_commit();
    free(options);
    return finish(reply, is_stdout_taken);
}

int command_vocabulary(enum shaped_kind kind, int argc, char **argv)
{
    if (argc > 2)
        usage_fail("%s takes no arguments", argv[1]);
    return finish(shaped_vocabulary(kind), false);
}

int command_schema(int argc, char **argv)
{
    if (argc != 3 || (strcmp(argv[2], "graph") != 0 && strcmp(argv[2], "block") != 0))
        usage_fail("schema takes one argument: graph or block");
    return finish(shaped_schema(strcmp(argv[2], "block") == 0 ? SHAPED_BLOCK : SHAPED_GRAPH), false);
}
