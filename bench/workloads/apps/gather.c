/* A model whose ranks send their `field` bytes to one of `leaders` ranks at each step, which
 * writes them. With `scatter` the leaders read and send instead. */
#include "app.h"

#include <stdlib.h>

static void exchange(bool send, char *data, long size, int peer)
{
    if (send) {
        MPI_Send(data, (int)size, MPI_BYTE, peer, 0, MPI_COMM_WORLD);
    } else {
        MPI_Recv(data, (int)size, MPI_BYTE, peer, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    }
}

int main(int argc, char **argv)
{
    app_start(argc, argv);
    Direction direction = option_flag("scatter") ? READ : WRITE;
    long field = option_number("field", MIB);
    long request = option_number("request", field);
    long steps = option_number("steps", 4);
    int leaders = (int)option_number("leaders", 1);
    require(leaders > 0 && nranks % leaders == 0, "leaders must divide the ranks");
    int group = nranks / leaders;
    int leader = rank - rank % group;

    char *data = new_buffer(field);
    int fd = rank == leader ? open_file(direction, "history.%d", rank / group) : -1;
    for (long step = 0; step < steps; step++) {
        compute_part(steps);
        if (rank != leader) {
            exchange(direction == WRITE, data, field, leader);
        }
        for (int member = 0; rank == leader && member < group; member++) {
            if (member > 0 && direction == WRITE) {
                exchange(false, data, field, leader + member);
            }
            transfer(direction, fd, data, field, (step * group + member) * field, request);
            if (member > 0 && direction == READ) {
                exchange(true, data, field, leader + member);
            }
        }
        MPI_Barrier(MPI_COMM_WORLD);
    }
    close_file(fd);
    free(data);
    return app_finish();
}
