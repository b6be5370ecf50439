/* A stencil on a grid `width` ranks wide, whose edges do not wrap. `calls` is 0 for non-blocking
 * exchanges, 1 for MPI_Send and MPI_Recv, and 2 for MPI_Sendrecv. */
#include "job.h"

enum { SIDES = 4 };

static void exchange_nonblocking(const int *peers, int bytes)
{
    MPI_Request requests[2 * SIDES];
    int count = 0;
    for (int side = 0; side < SIDES; side++) {
        if (peers[side] == MPI_PROC_NULL)
            continue;
        MPI_Irecv(incoming + (long)side * bytes, bytes, MPI_BYTE, peers[side], side ^ 1,
                  MPI_COMM_WORLD, &requests[count++]);
        MPI_Isend(outgoing, bytes, MPI_BYTE, peers[side], side, MPI_COMM_WORLD, &requests[count++]);
    }
    MPI_Status statuses[2 * SIDES];
    MPI_Waitall(count, requests, statuses);
}

static void shift(int to, int from, int tag, int bytes)
{
    if (option("calls", 0) == 2) {
        MPI_Sendrecv(outgoing, bytes, MPI_BYTE, to, tag, incoming, bytes, MPI_BYTE, from, tag,
                     MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        return;
    }
    if (to != MPI_PROC_NULL)
        MPI_Send(outgoing, bytes, MPI_BYTE, to, tag, MPI_COMM_WORLD);
    if (from != MPI_PROC_NULL)
        MPI_Recv(incoming, bytes, MPI_BYTE, from, tag, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

int main(int argc, char **argv)
{
    job_start(argc, argv);
    int width = grid_width(), bytes = option("bytes", 2048);
    if (bytes > BUFFER_BYTES / SIDES)
        inject_fail("bytes is too large");
    const int peers[SIDES] = {
        rank % width > 0 ? rank - 1 : MPI_PROC_NULL,
        rank % width < width - 1 ? rank + 1 : MPI_PROC_NULL,
        rank >= width ? rank - width : MPI_PROC_NULL,
        rank + width < nranks ? rank + width : MPI_PROC_NULL,
    };
    while (next_step()) {
        periodic_output();
        work("update", option("ms", 30));
        if (option("calls", 0) == 0)
            exchange_nonblocking(peers, bytes);
        else
            for (int side = 0; side < SIDES; side++)
                shift(peers[side], peers[side ^ 1], side, bytes);
        if (every("reduce", 5))
            sum_over(MPI_COMM_WORLD);
    }
    return job_finish();
}
