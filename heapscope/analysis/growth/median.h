#pragma once

#include <algorithm>
#include <vector>

namespace heapscope::growth {

/// The lower median, which is always one of the values. There must be at least one.
inline double median(std::vector<double> values) {
    const auto middle = values.begin() + static_cast<std::ptrdiff_t>((values.size() - 1) / 2);
    std::nth_element(values.begin(), middle, values.end());
    return *middle;
}

}  // namespace heapscope::growth
