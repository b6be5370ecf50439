/* A 2-D stencil code that writes periodic checkpoints, or reads them back with `restart`.
 * Each rank owns a tile of `rows` rows of `row` bytes. The tiles lie side by side, so their rows
 * interleave in a shared file, unless `slabs` stacks them. */
#include "app.h"

#include <stdlib.h>

typedef enum { FILES, POSIX, ROWS, VIEW, COLLECTIVE } Api;
static const char *const APIS[] = {"files", "posix", "rows", "view", "collective", NULL};

typedef struct {
    Api api;
    Direction direction;
    long rows, row;
    long request; /* the request size with a file per rank */
    bool slabs, sync;
    char *cells;
} Tile;

static long row_offset(const Tile *t, long row)
{
    return (t->slabs ? rank * t->rows + row : row * nranks + rank) * t->row;
}

static void dump_posix(const Tile *t, long dump)
{
    int fd;
    if (t->api == FILES) {
        fd = open_file(t->direction, "ckpt%ld.%d", dump, rank);
        transfer(t->direction, fd, t->cells, t->rows * t->row, 0, t->request);
    } else {
        fd = open_file(t->direction, "ckpt%ld", dump);
        for (long r = 0; r < t->rows; r++) {
            transfer(t->direction, fd, t->cells + r * t->row, t->row, row_offset(t, r), t->row);
        }
    }
    if (t->sync) {
        sync_file(fd);
    }
    close_file(fd);
}

static MPI_File open_checkpoint(const Tile *t, long dump)
{
    char path[32];
    snprintf(path, sizeof path, "ckpt%ld", dump);
    MPI_File file = open_mpi_file(t->direction, path);
    if (t->api != ROWS) {
        int tile[] = {(int)t->rows, (int)t->row};
        int grid[] = {tile[0], tile[1]};
        int corner[] = {0, 0};
        int split = t->slabs ? 0 : 1;
        grid[split] *= nranks;
        corner[split] = rank * tile[split];
        MPI_Datatype view;
        MPI_Type_create_subarray(2, grid, tile, corner, MPI_ORDER_C, MPI_BYTE, &view);
        MPI_Type_commit(&view);
        MPI_File_set_view(file, 0, MPI_BYTE, view, "native", MPI_INFO_NULL);
        MPI_Type_free(&view);
    }
    return file;
}

static void dump_rows(const Tile *t, MPI_File file)
{
    for (long r = 0; r < t->rows; r++) {
        char *row = t->cells + r * t->row;
        if (t->direction == WRITE) {
            MPI_File_write_at(file, row_offset(t, r), row, (int)t->row, MPI_BYTE,
                              MPI_STATUS_IGNORE);
        } else {
            MPI_File_read_at(file, row_offset(t, r), row, (int)t->row, MPI_BYTE, MPI_STATUS_IGNORE);
        }
    }
}

static void dump_mpi(const Tile *t, MPI_File file)
{
    int size = (int)(t->rows * t->row);
    bool all = t->api == COLLECTIVE;
    if (t->api == ROWS) {
        dump_rows(t, file);
    } else if (t->direction == WRITE) {
        (all ? MPI_File_write_all : MPI_File_write)(file, t->cells, size, MPI_BYTE,
                                                    MPI_STATUS_IGNORE);
    } else {
        (all ? MPI_File_read_all : MPI_File_read)(file, t->cells, size, MPI_BYTE,
                                                  MPI_STATUS_IGNORE);
    }
    if (t->sync) {
        MPI_File_sync(file);
    }
}

/* Rank 0 logs each step's residual, as most solvers do. */
static void log_residuals(FILE *log, long steps)
{
    for (long step = 0; log && step < steps; step++) {
        fprintf(log, "step %ld residual %e\n", step, 1.0 / (double)(step + 1));
        flush_stream(log);
    }
}

int main(int argc, char **argv)
{
    app_start(argc, argv);
    Tile t = {
        .api = (Api)option_choice("api", APIS),
        .direction = option_flag("restart") ? READ : WRITE,
        .rows = option_number("rows", 256),
        .row = option_number("row", 4 * KIB),
        .request = option_number("request", 4 * MIB),
        .slabs = option_flag("slabs"),
        .sync = option_flag("sync"),
    };
    long dumps = option_number("dumps", 4);
    long log_steps = option_number("log_steps", 0);
    long late_ms = option_number("late_ms", 0); /* extra work per dump on the last ranks */
    bool late = rank >= nranks - option_number("late_ranks", 1);
    bool append = option_flag("append"); /* all dumps go through one view of one file */
    require(!append || t.api >= VIEW, "append needs a view");

    t.cells = new_buffer(t.rows * t.row);
    FILE *log = log_steps && rank == 0 ? open_stream(WRITE, "residuals.txt") : NULL;
    MPI_File file = append ? open_checkpoint(&t, 0) : MPI_FILE_NULL;
    for (long dump = 0; dump < dumps; dump++) {
        MPI_Barrier(MPI_COMM_WORLD); /* stands for the halo exchange */
        compute_part(dumps);
        compute(late ? (double)late_ms : 0);
        log_residuals(log, log_steps);
        if (t.api <= POSIX) {
            dump_posix(&t, dump);
        } else if (append) {
            dump_mpi(&t, file);
        } else {
            file = open_checkpoint(&t, dump);
            dump_mpi(&t, file);
            MPI_File_close(&file);
        }
    }
    if (append) {
        MPI_File_close(&file);
    }
    close_stream(log);
    free(t.cells);
    return app_finish();
}
