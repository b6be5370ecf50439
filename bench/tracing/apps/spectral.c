/* A pencil FFT: transforms, with transposes within the rows and the columns of a process grid. */
#include "job.h"

int main(int argc, char **argv)
{
    job_start(argc, argv);
    int width = grid_width();
    MPI_Comm row, column;
    MPI_Comm_split(MPI_COMM_WORLD, rank / width, rank, &row);
    MPI_Comm_split(MPI_COMM_WORLD, rank % width, rank, &column);
    double ms = option("ms", 30);
    while (next_step()) {
        periodic_output();
        work("rows", ms / 2);
        MPI_Alltoall(outgoing, 1024, MPI_BYTE, incoming, 1024, MPI_BYTE, row);
        work("columns", ms / 2);
        MPI_Alltoall(outgoing, 1024, MPI_BYTE, incoming, 1024, MPI_BYTE, column);
        if (every("reduce", 4))
            sum_over(MPI_COMM_WORLD);
    }
    return job_finish();
}
