// Prints the false-alarm and miss rates of docs/growth.md. Usage: growth_rates [RUNS [SEED]]
#include <cstdio>
#include <utility>

#include "heapscope/base/units.h"
#include "tests/unit/growth_cases.h"

namespace {

double percent(std::size_t count, std::size_t runs) {
    return 100 * static_cast<double>(count) / static_cast<double>(runs);
}

}  // namespace

int main(int argc, char** argv) {
    const auto runs = heapscope::parse_count(argc > 1 ? argv[1] : "4000");
    const auto seed = heapscope::parse_count(argc > 2 ? argv[2] : "1");
    if (!runs || !seed || *runs < 2) {
        std::fputs("usage: growth_rates [RUNS [SEED]]\n", stderr);
        return 2;
    }
    for (const auto& [fewest, most] :
         {std::pair{5, 9}, {10, 19}, {20, 99}, {100, 999}, {1000, 10000}}) {
        const auto score = heapscope::growth::cases::score_runs(*seed, *runs, fewest, most);
        std::printf(
            "%d to %d steps: false alarms %.2f%%, undecided %.2f%%, misses %.2f%%, wrong rates "
            "%.2f%%\n",
            fewest, most, percent(score.false_alarms, score.steady_runs),
            percent(score.undecided, score.steady_runs), percent(score.misses, score.growing_runs),
            percent(score.wrong_rates, score.growing_runs));
        for (const auto& [culprit, count] : score.culprits) {
            std::printf("  %5zu %s\n", count, culprit.c_str());
        }
    }
    return 0;
}
