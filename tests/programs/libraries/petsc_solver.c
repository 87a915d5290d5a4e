/* A multigrid solver that is not destroyed keeps hundreds of deep stacks. */
#include <petscksp.h>

#include "steps.h"

enum { rows = 400 };
static Mat matrix;
static Vec known, unknown;

static void set_up(void) {
    PetscInitializeNoArguments();
    PetscOptionsSetValue(NULL, "-pc_type", "gamg");
    MatCreateSeqAIJ(PETSC_COMM_SELF, rows, rows, 3, NULL, &matrix);
    for (int i = 0; i < rows; ++i) {
        MatSetValue(matrix, i, i, 2.1, INSERT_VALUES);
        MatSetValue(matrix, i, (i + 1) % rows, -1, INSERT_VALUES);
        MatSetValue(matrix, (i + 1) % rows, i, -1, INSERT_VALUES);
    }
    MatAssemblyBegin(matrix, MAT_FINAL_ASSEMBLY);
    MatAssemblyEnd(matrix, MAT_FINAL_ASSEMBLY);
    MatCreateVecs(matrix, &unknown, &known);
    VecSet(known, 1);
}

static void step(void) {
    KSP solver;
    KSPCreate(PETSC_COMM_SELF, &solver); /* FAULT */
    KSPSetOperators(solver, matrix, matrix);
    KSPSetFromOptions(solver);
    KSPSolve(solver, known, unknown);
    if (!forgets) {
        KSPDestroy(&solver);
    }
}
