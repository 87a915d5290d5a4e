/* Heat diffusion with a five-point stencil. Argument: the steps. */
#include "workload.h"

enum { SIDE = 256 };

static void diffuse(double* restrict next, const double* restrict now) {
    for (int row = 1; row < SIDE - 1; ++row) {
        for (int column = 1; column < SIDE - 1; ++column) {
            const int at = row * SIDE + column;
            next[at] =
                0.2 * (now[at] + now[at - 1] + now[at + 1] + now[at - SIDE] + now[at + SIDE]);
        }
    }
}

int main(int argc, char** argv) {
    const long steps = argument(argc, argv, 1);
    double* now = calloc(SIDE * SIDE, sizeof *now);
    double* next = calloc(SIDE * SIDE, sizeof *next);
    for (int at = 0; at < SIDE * SIDE; ++at) {
        now[at] = next[at] = 1 + at % 17;
    }
    for (long step = 0; step < steps; ++step) {
        diffuse(next, now);
        double* const done = next;
        next = now;
        now = done;
    }
    printf("%a\n", now[SIDE * SIDE / 2 + SIDE / 2]);
    free(now);
    free(next);
    return 0;
}
