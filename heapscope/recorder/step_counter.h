#pragma once

#include <bit>

#include "heapscope/base/hash_index.h"

namespace heapscope::recorder {

/// Numbers the requested snapshots within their series, from 0. Only a reader sees all the names,
/// so this has to guess the series: a repeated name is one, and so are new names that differ only
/// in their digits.
class StepCounter {
public:
    std::uint64_t next(std::string_view name) {
        if (std::uint64_t* step = by_name_.find(hash_of_text(name))) {
            return ++*step;
        }
        by_name_[hash_of_text(name)] = 0;
        std::uint64_t family = 0;
        for (const char c : name) {
            family = c >= '0' && c <= '9' ? family : mix_hash(family, static_cast<std::uint8_t>(c));
        }
        return new_names_[family]++;
    }

private:
    WordMap<std::uint64_t> by_name_;
    WordMap<std::uint64_t> new_names_;
};

/// Steps 4, 8, 16, ...
constexpr bool is_step_to_inspect(std::uint64_t step) {
    return step >= 4 && std::has_single_bit(step);
}

/// Every step up to 64, and then 16 for each doubling.
constexpr bool is_step_to_measure(std::uint64_t step) {
    return step <= 64 || step % (std::bit_floor(step) / 16) == 0;
}

}  // namespace heapscope::recorder
