/* The fault is in a callback, which PETSc's time stepper calls. */
#include <petscts.h>

#include "steps.h"

static TS stepper;

static PetscErrorCode decay(TS ts, PetscReal time, Vec state, Vec slope, void* context) {
    Vec scratch;
    VecDuplicate(state, &scratch); /* FAULT */
    VecCopy(state, scratch);
    VecAXPBY(slope, -1, 0, scratch);
    return forgets ? 0 : VecDestroy(&scratch);
}

static void set_up(void) {
    Vec state;
    PetscInitializeNoArguments();
    VecCreateSeq(PETSC_COMM_SELF, 50, &state);
    VecSet(state, 1);
    TSCreate(PETSC_COMM_SELF, &stepper);
    TSSetType(stepper, TSEULER);
    TSSetRHSFunction(stepper, NULL, decay, NULL);
    TSSetSolution(stepper, state);
    TSSetMaxSteps(stepper, 1000);
    TSSetExactFinalTime(stepper, TS_EXACTFINALTIME_STEPOVER);
    TSSetUp(stepper);
}

static void step(void) {
    TSStep(stepper);
}
