/* Converts `rows` fixed-width rows from `in.RANK.csv` to tab-separated `out.RANK.tsv`. Either
 * side can be left out, go through STDIO, or go through POSIX in blocks. */
#include "app.h"

#include <stdlib.h>
#include <string.h>

enum { FIELD = 8, FIELDS = 4, ROW = FIELD * FIELDS };

typedef enum { NONE, STDIO, POSIX } Api;
static const char *const APIS[] = {"none", "stdio", "posix", NULL};

typedef struct {
    FILE *stream;
    int fd;
    char *block;
    long block_size, total;
} Table;

static Table open_table(Direction direction, Api api, long rows)
{
    Table t = {.fd = -1, .block_size = option_number("block", MIB), .total = rows * ROW};
    require(t.block_size > 0 && t.block_size % ROW == 0, "a block must hold whole rows");
    char path[32];
    snprintf(path, sizeof path, direction == READ ? "in.%d.csv" : "out.%d.tsv", rank);
    if (api == STDIO) {
        t.stream = open_stream(direction, path);
    } else if (api == POSIX) {
        t.fd = open_file(direction, "%s", path);
        t.block = new_buffer(t.block_size);
    }
    return t;
}

static void close_table(Table *t)
{
    close_stream(t->stream);
    close_file(t->fd);
    free(t->block);
}

static void read_row(Table *t, long offset, char *row)
{
    if (t->stream) {
        require(fgets(row, ROW + 1, t->stream) != NULL, "fgets");
    } else if (t->block) {
        long within = offset % t->block_size;
        if (within == 0) {
            long size = t->total - offset < t->block_size ? t->total - offset : t->block_size;
            transfer(READ, t->fd, t->block, size, offset, size);
        }
        memcpy(row, t->block + within, ROW);
    }
}

static void write_row(Table *t, long offset, const char *row)
{
    if (t->stream) {
        require(fwrite(row, FIELD, FIELDS, t->stream) == FIELDS, "fwrite");
    } else if (t->block) {
        long within = offset % t->block_size;
        memcpy(t->block + within, row, ROW);
        if (within + ROW == t->block_size || offset + ROW == t->total) {
            transfer(WRITE, t->fd, t->block, within + ROW, offset - within, t->block_size);
        }
    }
}

int main(int argc, char **argv)
{
    app_start(argc, argv);
    long heavy = option_number("heavy", 1); /* rank 0 converts this many shares */
    long rows = option_number("rows", 1000) * (rank == 0 ? heavy : 1);
    bool flush = option_flag("flush");
    Table in = open_table(READ, (Api)option_choice("in", APIS), rows);
    Table out = open_table(WRITE, (Api)option_choice("out", APIS), rows);
    require(!flush || out.stream, "flush needs out=stdio");

    char row[ROW + 1] = "0000000,0000000,0000000,0000000\n";
    for (long i = 0; i < rows; i++) {
        read_row(&in, i * ROW, row);
        for (int field = 1; field < FIELDS; field++) {
            row[field * FIELD - 1] = '\t';
        }
        compute_part(rows);
        write_row(&out, i * ROW, row);
        if (flush) {
            flush_stream(out.stream);
        }
    }
    close_table(&in);
    close_table(&out);
    return app_finish();
}
