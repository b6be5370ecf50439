/* Seismic processing. Each rank reads `traces` traces of the input `survey` in each pass, or
 * writes them with `model`. Batches of traces are dealt to the ranks in turn. */
#include "app.h"

#include <stdlib.h>

typedef enum { FILES, POSIX, INDEPENDENT, COLLECTIVE } Api;
static const char *const APIS[] = {"files", "posix", "independent", "collective", NULL};

typedef struct {
    Api api;
    Direction direction;
    int fd;
    MPI_File file;
} Survey;

static Survey open_survey(Api api, Direction direction)
{
    Survey s = {.api = api, .direction = direction, .fd = -1, .file = MPI_FILE_NULL};
    if (api == FILES) {
        s.fd = open_file(direction, "survey.%d", rank);
    } else if (api == POSIX) {
        s.fd = open_file(direction, "survey");
    } else {
        s.file = open_mpi_file(direction, "survey");
    }
    return s;
}

static void move_batch(const Survey *s, char *data, long size, long offset)
{
    bool all = s->api == COLLECTIVE;
    if (s->fd >= 0) {
        transfer(s->direction, s->fd, data, size, offset, size);
    } else if (s->direction == WRITE) {
        (all ? MPI_File_write_at_all : MPI_File_write_at)(s->file, offset, data, (int)size,
                                                          MPI_BYTE, MPI_STATUS_IGNORE);
    } else {
        (all ? MPI_File_read_at_all : MPI_File_read_at)(s->file, offset, data, (int)size, MPI_BYTE,
                                                        MPI_STATUS_IGNORE);
    }
}

int main(int argc, char **argv)
{
    app_start(argc, argv);
    Api api = (Api)option_choice("api", APIS);
    long batch = option_number("batch", 1);
    require(batch > 0, "a batch must hold a trace");
    long size = batch * option_number("trace", 8240); /* a 240-byte header and 2000 samples */
    long batches = option_number("traces", 1000) / batch;
    long reel = option_number("reel", 0); /* the file's own header */
    long passes = option_number("passes", 1);
    long late_ms = option_number("late_ms", 0); /* extra work per batch, on each rank in turn */
    bool resort = option_flag("resort");        /* by midpoint, which shuffles the shot order */

    char *data = new_buffer(size);
    Survey survey = open_survey(api, option_flag("model") ? WRITE : READ);
    for (long pass = 0; pass < passes; pass++) {
        long *order = new_order(batches, resort);
        for (long i = 0; i < batches; i++) {
            compute_part(passes * batches);
            compute(i % nranks == rank ? (double)late_ms : 0);
            long slot = api == FILES ? order[i] : order[i] * nranks + rank;
            move_batch(&survey, data, size, reel + slot * size);
        }
        free(order);
    }
    if (survey.fd >= 0) {
        close_file(survey.fd);
    } else {
        MPI_File_close(&survey.file);
    }
    free(data);
    return app_finish();
}
