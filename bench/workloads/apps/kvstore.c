/* A key-value store with one shard per rank. Puts go to a write-ahead log and then to sorted
 * tables; gets and in-place updates go to the pages of the input `pages.RANK`. */
#include "app.h"

#include <stdlib.h>

static void write_table(char *data, long size, long number)
{
    int fd = open_file(WRITE, "table%ld.%d", number, rank);
    transfer(WRITE, fd, data, size, 0, MIB);
    close_file(fd);
}

static void run_puts(long count)
{
    long commit = option_number("commit", 256);       /* bytes per log write */
    long sync_every = option_number("sync_every", 0); /* commits per fsync; 0 is only at exit */
    long table = option_number("table", 4 * MIB);     /* log bytes per sorted table */
    bool reopen = option_flag("reopen");
    char *data = new_buffer(commit > table ? commit : table);
    long tables = 0;
    int log = open_file(WRITE, "wal.%d", rank);
    for (long i = 1; i <= count; i++) {
        compute_part(count);
        transfer(WRITE, log, data, commit, (i - 1) * commit, commit);
        if (i == count || (sync_every && i % sync_every == 0)) {
            sync_file(log);
        }
        if (i * commit >= (tables + 1) * table) {
            write_table(data, table, tables++);
        }
        if (reopen) {
            close_file(log);
            log = open_file(WRITE, "wal.%d", rank);
        }
    }
    close_file(log);
    free(data);
}

/* Touches each of `pages` pages once per round, in key order if `sorted`. */
static void run_pages(Direction direction, long pages)
{
    long page = option_number("page", 4 * KIB);
    long rounds = option_number("rounds", 1);
    bool sorted = option_flag("sorted");
    bool reopen = option_flag("reopen");
    bool sync = option_flag("sync");
    char *data = new_buffer(page);
    int fd = open_file(direction, "pages.%d", rank);
    for (long round = 0; round < rounds; round++) {
        long *order = new_order(pages, !sorted);
        for (long i = 0; i < pages; i++) {
            compute_part(rounds * pages);
            transfer(direction, fd, data, page, order[i] * page, page);
            if (sync) {
                sync_file(fd);
            }
            if (reopen) {
                close_file(fd);
                fd = open_file(direction, "pages.%d", rank);
            }
        }
        free(order);
    }
    close_file(fd);
    free(data);
}

int main(int argc, char **argv)
{
    app_start(argc, argv);
    long commits = option_number("commits", 0);
    long gets = option_number("gets", 0);
    long updates = option_number("updates", 0);
    if (commits) {
        run_puts(commits);
    }
    if (gets) {
        run_pages(READ, gets);
    }
    if (updates) {
        run_pages(WRITE, updates);
    }
    return app_finish();
}
