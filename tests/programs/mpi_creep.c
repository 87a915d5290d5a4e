/* Eight steps, in each of which rank 2 alone keeps 256 bytes. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <valgrind/heapscope.h>

static void* volatile kept;

static void keep_halo(void) {
    kept = malloc(256);
}

int main(int argc, char** argv) {
    int rank = 0;
    int sum = 0;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    VALGRIND_START_MEM_RECORDING;
    for (int step = 0; step < 8; ++step) {
        if (rank == 2) {
            keep_halo();
        }
        VALGRIND_TAKE_NAMED_SNAPSHOT("step");
    }
    VALGRIND_STOP_MEM_RECORDING;
    MPI_Allreduce(&rank, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    if (rank == 0) {
        printf("%d\n", sum);
    }
    MPI_Finalize();
    return 0;
}
