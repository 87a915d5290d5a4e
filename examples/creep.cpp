// Heat spreading through a plate, with the fault that heapscope is made to find. Set-up takes
// 16 MB, each step keeps a few dozen bytes more, and all is freed at the end. So it is no leak,
// and a graph of the whole heap is flat.
//
//     creep [STEPS]
#include <valgrind/heapscope.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <list>
#include <map>
#include <vector>

class Plate {
public:
    static constexpr int side = 1000;

    Plate() : now_(side * side, 20.0), next_(now_) {}

    double& at(int row, int column) { return now_[row * side + column]; }

    /// One explicit step. Gives the largest change.
    double diffuse(double rate) {
        std::vector<double> change_by_row(side);  // Scratch memory: harmless.
        for (int row = 1; row < side - 1; ++row) {
            for (int column = 1; column < side - 1; ++column) {
                const double around = at(row - 1, column) + at(row + 1, column) +
                                      at(row, column - 1) + at(row, column + 1);
                const double change = rate * (around - 4 * at(row, column));
                next_[row * side + column] = at(row, column) + change;
                change_by_row[row] = std::max(change_by_row[row], std::abs(change));
            }
        }
        now_.swap(next_);
        return *std::max_element(change_by_row.begin(), change_by_row.end());
    }

private:
    std::vector<double> now_;
    std::vector<double> next_;
};

/// A laser that cycles through three power levels.
class Laser {
public:
    void heat(Plate& plate, int step) {
        const std::vector<double>& beam = beam_for(1 + step % 3);
        for (int i = 0; i < width; ++i) {
            plate.at(Plate::side / 2, Plate::side / 2 + i) += beam[i];
        }
    }

private:
    static constexpr int width = 16;

    /// A cache that is full after three steps: harmless too.
    const std::vector<double>& beam_for(int power) {
        return beams_.try_emplace(power, width, 50.0 * power).first->second;
    }

    std::map<int, std::vector<double>> beams_;
};

class ConvergenceMonitor {
public:
    /// The fault: only the last residual is ever read, but all are kept.
    void record_residual(int step, double residual) { history_.push_back({step, residual}); }

    double residual() const { return history_.empty() ? 0 : history_.back().residual; }

private:
    struct Sample {
        int step;
        double residual;
    };
    std::list<Sample> history_;
};

int main(int argc, char** argv) {
    const int steps = argc > 1 ? std::atoi(argv[1]) : 30;
    Plate plate;
    Laser laser;
    ConvergenceMonitor monitor;

    VALGRIND_START_MEM_RECORDING;
    for (int step = 0; step < steps; ++step) {
        VALGRIND_TAKE_NAMED_SNAPSHOT("step");
        laser.heat(plate, step);
        monitor.record_residual(step, plate.diffuse(0.2));
    }
    VALGRIND_STOP_MEM_RECORDING;

    std::printf("%d steps, residual %.3f\n", steps, monitor.residual());
}
