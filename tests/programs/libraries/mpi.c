#include <mpi.h>
#include <stdlib.h>

#include "steps.h"

static void finish(void) {
    MPI_Finalize();
}

static void set_up(void) {
    MPI_Init(NULL, NULL);
    atexit(finish);
}

static void step(void) {
    MPI_Comm copy;
    MPI_Comm_dup(MPI_COMM_WORLD, &copy); /* FAULT */
    if (!forgets) {
        MPI_Comm_free(&copy);
    }
}
