/* An out-of-core solver. Each sweep reads the panels of `matrix.RANK` (mode=apply), writes those
 * of `factor.RANK` (mode=assemble), or does both (mode=factor). */
#include "app.h"

#include <stdlib.h>

typedef enum { APPLY, ASSEMBLE, FACTOR } Mode;
static const char *const MODES[] = {"apply", "assemble", "factor", NULL};

/* Reads the input `solver.cfg` a few bytes at a time, as a simple parser would. */
static void read_settings(long size)
{
    char *text = new_buffer(size);
    int fd = open_file(READ, "solver.cfg");
    transfer(READ, fd, text, size, 0, 16);
    close_file(fd);
    free(text);
}

int main(int argc, char **argv)
{
    app_start(argc, argv);
    Mode mode = (Mode)option_choice("mode", MODES);
    long panel = option_number("panel", MIB);
    long heavy = option_number("heavy", 1); /* rank 0 holds this many shares */
    long panels = option_number("panels", 32) * (rank == 0 ? heavy : 1);
    long sweeps = option_number("sweeps", 1);
    long header = option_number("header", 0);
    long stride = option_number("stride", 1); /* only every stride-th panel is used */
    long settings = option_number("settings", 0);
    bool pivot = option_flag("pivot");   /* panels are visited in shuffled order */
    bool cache = option_flag("cache");   /* panels stay in memory after the first sweep */
    bool common = option_flag("common"); /* every rank reads matrix.0 */

    if (settings) {
        read_settings(settings);
    }
    char *data = new_buffer(panel);
    int matrix = mode == ASSEMBLE ? -1 : open_file(READ, "matrix.%d", common ? 0 : rank);
    int factor = mode == APPLY ? -1 : open_file(WRITE, "factor.%d", rank);
    for (long sweep = 0; sweep < sweeps; sweep++) {
        long *order = new_order(panels, pivot);
        for (long i = 0; i < panels; i++) {
            long offset = header + order[i] * stride * panel;
            if (matrix >= 0 && !(cache && sweep > 0)) {
                transfer(READ, matrix, data, panel, offset, panel);
            }
            compute_part(sweeps * panels);
            if (factor >= 0) {
                transfer(WRITE, factor, data, panel, offset, panel);
            }
        }
        free(order);
        MPI_Barrier(MPI_COMM_WORLD); /* stands for the convergence test */
    }
    close_file(matrix);
    close_file(factor);
    free(data);
    return app_finish();
}
