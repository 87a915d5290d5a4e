#include <fftw3.h>

#include "steps.h"

enum { size = 360 };
static fftw_complex wave[size];

static void set_up(void) {}

static void step(void) {
    fftw_plan plan = fftw_plan_dft_1d(size, wave, wave, FFTW_FORWARD, FFTW_ESTIMATE); /* FAULT */
    fftw_execute(plan);
    if (!forgets) {
        fftw_destroy_plan(plan);
    }
}
