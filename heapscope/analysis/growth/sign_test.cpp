#include "heapscope/analysis/growth/sign_test.h"

#include <cmath>

#include "heapscope/analysis/growth/thresholds.h"

namespace heapscope::growth {

double sign_test(double rises, double falls, double odds) {
    const auto term = [&](double count, double chance) {
        return count > 0 ? count * std::log(count / (rises + falls) / chance) : 0;
    };
    return odds * rises > falls ? term(rises, 1 / (1 + odds)) + term(falls, odds / (1 + odds)) : 0;
}

bool fades(double first, double second, double variance) {
    return second < threshold::fading * first ||
           (second < threshold::slowing * first &&
            first - second > threshold::significant * std::sqrt(variance));
}

}  // namespace heapscope::growth
