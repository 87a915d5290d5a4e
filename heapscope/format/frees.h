// The lists at the end of a state record, which say where the freed blocks came from.
//
// An epoch is the time between two requested or timed snapshots, counted from 0. A cohort is the
// blocks born in a range of epochs. The ranges widen with age, so that a site has only two or three
// of them for each doubling of age:
//
//     epoch   0 | 1 2 3 4 | 5 6 7 8 | 9 10 | 11 12 | 13 14 | 15 | 16 | 17 | 18 | 19 | now
#pragma once

#include <bit>

#include "heapscope/format/wire.h"

namespace heapscope::format {

/// Identifies the code that called the allocator by the low bits of its address.
enum class CallerTag : std::uint32_t { unknown };

inline constexpr unsigned caller_tag_bits = 24;
inline constexpr std::uint32_t caller_tag_mask = (1U << caller_tag_bits) - 1;

constexpr CallerTag tag_of(std::uintptr_t call_address) {
    return CallerTag{static_cast<std::uint32_t>(call_address) & caller_tag_mask};
}

struct Cohort {
    std::uint32_t first = 0;
    std::uint8_t width_bits = 0;

    /// Returns the cohort of an epoch before `now`. Two neighbouring ranges merge once the result
    /// would begin three of its widths before `now`. So the cohorts at any one time never overlap,
    /// and a cohort is never split later.
    static constexpr Cohort of(std::uint32_t birth, std::uint32_t now) {
        if (birth == 0) {
            return {};
        }
        auto bits = static_cast<unsigned>(std::bit_width((now - birth) >> 3));
        while (widths_between(birth, now, bits + 1) >= 3) {
            ++bits;
        }
        return {((birth - 1) >> bits << bits) + 1, static_cast<std::uint8_t>(bits)};
    }

    constexpr std::uint64_t code(std::uint32_t now) const {
        return first == 0 ? 0 : width_bits * reach + widths_between(first, now, width_bits);
    }

    /// An invalid code gives the cohort of `now`, which no list may contain, so the reader can
    /// reject it.
    static constexpr Cohort from_code(std::uint64_t code, std::uint32_t now) {
        if (code == 0) {
            return {};
        }
        const std::uint64_t bits = (code - 1) / reach;
        const auto widths_back = static_cast<std::uint32_t>((code - 1) % reach + 1);
        if (now == 0 || bits >= 32 || (now - 1) >> bits < widths_back) {
            return {now};
        }
        return {((((now - 1) >> bits) - widths_back) << bits) + 1, static_cast<std::uint8_t>(bits)};
    }

    constexpr std::uint64_t end() const { return first + (std::uint64_t{1} << width_bits); }

    friend bool operator==(const Cohort&, const Cohort&) = default;

private:
    /// A cohort begins at most this many of its widths back.
    static constexpr std::uint32_t reach = 5;

    static constexpr std::uint32_t widths_between(std::uint32_t birth, std::uint32_t now,
                                                  unsigned bits) {
        return ((now - 1) >> bits) - ((birth - 1) >> bits);
    }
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

/// Blocks from before an attach that were freed. Nobody saw them being requested, so only the size
/// that the allocator rounded them up to is known.
struct PreexistingFrees {
    std::uint64_t usable_size = 0;
    std::uint64_t blocks = 0;
};

/// Reads what follows a state's list of sites. Calls `on_entry` with each `UnrecordedTally`, then
/// each `CohortFrees`, `CallerFrees` and `PreexistingFrees`. `epoch` is the state's gauge.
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
    if (in.remaining() > 0) {
        read_list([&] { return PreexistingFrees{in.uint(), in.uint()}; });
    }
}

}  // namespace heapscope::format
