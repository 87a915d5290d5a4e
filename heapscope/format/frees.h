// The lists at the end of a state record, which say where the freed blocks came from.
//
// An epoch is the time between two requested or timed snapshots, counted from 0. A cohort is the
// blocks born in a range of epochs. The ranges widen with age, so that a site has only two or three
// of them for each doubling of age:
//
//     epoch   0 | 1 2 3 4 5 6 7 8 | 9 10 11 12 | 13 14 | 15 16 | 17 | 18 | 19 | now
#pragma once

#include <bit>

#include "heapscope/format/wire.h"

namespace heapscope::format {

/// Stands for the code that called the allocator: the low bits of its address. 0 if unknown.
enum class CallerTag : std::uint32_t { unknown };

inline constexpr unsigned caller_tag_bits = 24;
inline constexpr std::uint32_t caller_tag_mask = (1U << caller_tag_bits) - 1;

constexpr CallerTag tag_of(std::uintptr_t call_address) {
    return CallerTag{static_cast<std::uint32_t>(call_address) & caller_tag_mask};
}

struct Cohort {
    std::uint32_t first = 0;
    std::uint8_t width_bits = 0;

    /// The narrowest range round `birth` that is at most `reach` of its own widths before `now`.
    static constexpr Cohort of(std::uint32_t birth, std::uint32_t now) {
        if (birth == 0) {
            return {};
        }
        auto bits = static_cast<unsigned>(std::bit_width((now - birth) >> 3));
        while (((now - 1) >> bits) - ((birth - 1) >> bits) > reach) {
            ++bits;
        }
        return {((birth - 1) >> bits << bits) + 1, static_cast<std::uint8_t>(bits)};
    }

    constexpr std::uint64_t code(std::uint32_t now) const {
        return first == 0 ? 0
                          : width_bits * (reach + 1) + ((now - 1) >> width_bits) -
                                ((first - 1) >> width_bits);
    }

    static constexpr Cohort from_code(std::uint64_t code, std::uint32_t now) {
        const auto bits = static_cast<unsigned>(code / (reach + 1) % 32);
        const auto position = static_cast<std::uint32_t>(((now - 1) >> bits) - code % (reach + 1));
        return code == 0 ? Cohort{}
                         : Cohort{(position << bits) + 1, static_cast<std::uint8_t>(bits)};
    }

    constexpr std::uint64_t end() const { return first + (std::uint64_t{1} << width_bits); }

private:
    static constexpr std::uint32_t reach = 4;
};

/// Blocks of one site and cohort that were freed in a later epoch than that of their birth.
struct CohortFrees {
    std::uint64_t site = 0;
    Cohort cohort;
    std::uint64_t blocks = 0;
    std::uint64_t bytes = 0;
};

/// Unrecorded blocks of one size that were freed and allocated.
struct UnrecordedTally {
    std::uint64_t size = 0;
    std::uint64_t freed = 0;
    std::uint64_t allocated = 0;
};

/// Unrecorded blocks of one caller and size that were freed, less those that were allocated.
struct CallerFrees {
    CallerTag caller{};
    std::uint64_t size = 0;
    std::int64_t blocks = 0;
};

/// Reads what follows a state's list of sites. Calls `on_entry` with each `UnrecordedTally`, then
/// each `CohortFrees`, then each `CallerFrees`. `epoch` is the state's gauge.
template <typename OnEntry>
void read_frees(Cursor& in, std::uint32_t epoch, OnEntry on_entry) {
    const auto read_list = [&](auto read_entry) {
        for (std::size_t left = in.count(); left > 0 && in.ok(); --left) {
            if (const auto entry = read_entry(); in.ok()) {
                on_entry(entry);
            }
        }
    };
    read_list([&] { return UnrecordedTally{in.uint(), in.uint(), in.uint()}; });
    if (in.remaining() == 0) {
        return;
    }
    std::uint64_t site = 0;
    for (std::size_t sites = in.count(); sites > 0 && in.ok(); --sites) {
        site += static_cast<std::uint64_t>(in.sint());
        read_list([&] {
            return CohortFrees{site, Cohort::from_code(in.uint(), epoch), in.uint(), in.uint()};
        });
    }
    read_list([&] { return CallerFrees{tag_of(in.uint()), in.uint(), in.sint()}; });
}

}  // namespace heapscope::format
