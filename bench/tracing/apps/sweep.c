/* A transport sweep: a wavefront crosses a grid `width` ranks wide in `blocks` pieces, then back.
 */
#include "job.h"

static bool inside(int x, int y, int width)
{
    return x >= 0 && x < width && y >= 0 && y * width < nranks;
}

static void sweep_block(int way, int width)
{
    int x = rank % width, y = rank / width;
    if (inside(x - way, y, width))
        MPI_Recv(incoming, 1024, MPI_BYTE, rank - way, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    if (inside(x, y - way, width))
        MPI_Recv(incoming, 1024, MPI_BYTE, rank - way * width, 1, MPI_COMM_WORLD,
                 MPI_STATUS_IGNORE);
    work(way > 0 ? "out" : "back", option("ms", 6));
    if (inside(x + way, y, width))
        MPI_Send(outgoing, 1024, MPI_BYTE, rank + way, 0, MPI_COMM_WORLD);
    if (inside(x, y + way, width))
        MPI_Send(outgoing, 1024, MPI_BYTE, rank + way * width, 1, MPI_COMM_WORLD);
}

int main(int argc, char **argv)
{
    job_start(argc, argv);
    int width = grid_width();
    while (next_step()) {
        for (int way = 1; way >= -1; way -= 2) {
            for (int block = 0; block < option("blocks", 3); block++)
                sweep_block(way, width);
            sum_over(MPI_COMM_WORLD);
        }
    }
    return job_finish();
}
