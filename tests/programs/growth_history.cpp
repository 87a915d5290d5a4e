// A solver without snapshots of its own, which keeps every residual unless told `--bounded`.
#include <cstdlib>
#include <map>
#include <string>
#include <vector>

struct Solver {
    std::vector<double> residuals;
    std::map<int, std::string> recent;
    bool bounded = false;

    __attribute__((noinline)) void advance(int step) {
        const std::vector<double> scratch(100 + step * 7919 % 900, 1.0);
        recent[step] = std::string(40, 'x');
        recent.erase(step - 5);
        if (bounded && residuals.size() == 8) {
            residuals.clear();
        }
        residuals.push_back(scratch.back());
    }
};

int main(int argc, char** argv) {
    Solver solver;
    solver.bounded = argc > 2;
    const int steps = argc > 1 ? std::atoi(argv[1]) : 0;
    for (int step = 0; step < steps; ++step) {
        solver.advance(step);
    }
    return 0;
}
