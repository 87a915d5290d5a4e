/* Sums a damped wave. Argument: the samples. */
#include <math.h>

#include "workload.h"

int main(int argc, char** argv) {
    const long samples = argument(argc, argv, 1);
    double sum = 0;
    for (long sample = 0; sample < samples; ++sample) {
        const double time = 10.0 * (double)sample / (double)samples;
        sum += exp(-time) * sin(7 * time);
    }
    printf("%.6f\n", sum);
    return 0;
}
