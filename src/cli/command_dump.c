#include "cli/console.h"
#include "cli/output.h"
#include "read/darshan/dump.h"
#include "read/job/inputs.h"

enum { DXT };

static const struct ws_option options[] = {
    [DXT] = {.name = "dxt", .help = "print the trace, as darshan-dxt-parser does"},
    {.name = NULL},
};

struct dumping {
    const struct ws_invocation *call;
    struct ws_output output;
};

static void write_text(void *context, const char *text, size_t size)
{
    ws_output_write(&((struct dumping *)context)->output, text, size);
}

static void warn(void *context, const char *message)
{
    const struct ws_invocation *call = ((struct dumping *)context)->call;
    ws_console_warning(call, ws_arena_printf(call->arena, "%s: %s",
                                             ws_input_name(call->operands.items[0]), message));
}

static enum ws_status run(struct ws_invocation *call, struct ws_error *err)
{
    const char *path = call->operands.items[0];
    struct ws_stream *stream;
    if (ws_stream_open(path, &stream, err) != WS_OK)
        return ws_wrap(err, "%s", ws_input_name(path));

    struct dumping dumping = {.call = call};
    enum ws_status status = ws_output_open(call, &dumping.output, err);
    if (status == WS_OK) {
        struct ws_dump_output output = {.dxt = ws_option_given(call, &options[DXT]) != NULL,
                                        .write = write_text,
                                        .warning = warn,
                                        .context = &dumping};
        struct ws_read_options reading = {
            .threads = call->threads,
            .progress = ws_output_is_terminal(call) ? NULL : ws_console_progress(call),
        };
        if (ws_darshan_dump(stream, &output, &reading, err) != WS_OK)
            status = ws_wrap(err, "%s", ws_input_name(path));
        status = ws_output_close(&dumping.output, status, err);
    }
    ws_stream_close(stream);
    return status;
}

const struct ws_command ws_command_dump = {
    .name = "dump",
    .operands = "LOG",
    .summary = "a log's records, in the lines that darshan-parser prints",
    .description = "Prints a log's records in the lines of darshan-parser --show-incomplete.\n"
                   "Control characters in names are shown as \\xNN.\n",
    .examples = "  whyslow dump job.darshan | grep POSIX_BYTES_WRITTEN\n"
                "  whyslow dump --dxt -o trace.txt job.darshan\n",
    .takes = WS_TAKES_OUTPUT | WS_TAKES_THREADS,
    .options = options,
    .least_operands = 1,
    .most_operands = 1,
    .run = run,
};
