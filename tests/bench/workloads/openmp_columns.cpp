// Implicit vertical diffusion, as in an ocean or weather model: an OpenMP loop solves a tridiagonal
// system for each column, in four temporary vectors. Arguments: the steps, and the threads.
#include <vector>

#include "workload.h"

namespace {

using Vector = std::vector<double>;

constexpr int kColumns = 20000;
constexpr int kLevels = 64;

/// The mixing through the top of each level. It falls as the gradient rises, and is zero at both
/// ends of the column.
Vector mixing_of(const Vector& column) {
    Vector mixing(kLevels + 1);
    for (int level = 1; level < kLevels; ++level) {
        const double gradient = column[level] - column[level - 1];
        mixing[level] = 0.01 + 0.1 / (1 + gradient * gradient);
    }
    return mixing;
}

/// One backward Euler step, by the Thomas algorithm.
void diffuse(Vector& column) {
    const Vector mixing = mixing_of(column);
    Vector diagonal(kLevels);
    for (int level = 0; level < kLevels; ++level) {
        diagonal[level] = 1 + mixing[level] + mixing[level + 1];
    }
    Vector right_side = column;
    for (int level = 1; level < kLevels; ++level) {
        const double factor = mixing[level] / diagonal[level - 1];
        diagonal[level] -= factor * mixing[level];
        right_side[level] += factor * right_side[level - 1];
    }
    Vector solution(kLevels + 1);
    for (int level = kLevels - 1; level >= 0; --level) {
        solution[level] =
            (right_side[level] + mixing[level + 1] * solution[level + 1]) / diagonal[level];
    }
    column.assign(solution.begin(), solution.end() - 1);
}

}  // namespace

int main(int argc, char** argv) {
    const long steps = argument(argc, argv, 1);
    [[maybe_unused]] const long threads = argument(argc, argv, 2);
    std::vector<Vector> columns(kColumns, Vector(kLevels));
    for (Vector& column : columns) {
        for (double& value : column) {
            value = 1 + next_random() % 30;
        }
    }
    for (long step = 0; step < steps; ++step) {
#pragma omp parallel for schedule(dynamic, 100) num_threads(threads)
        for (Vector& column : columns) {
            diffuse(column);
        }
    }
    printf("%a\n", columns[kColumns / 2][kLevels / 2]);
}
