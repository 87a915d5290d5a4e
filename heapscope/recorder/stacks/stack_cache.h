#pragma once

#include "heapscope/recorder/stacks/sites.h"

namespace heapscope::recorder {

/// Finds the site of a stack that was unwound before, without unwinding it.
///
/// An unwind is a function of where it starts and of the words that it reads: return addresses, and
/// the saved frame pointers of frames whose size varies. The cache keeps those reads and repeats
/// them in order, so a hit is exact, and it never reads a word that the unwinder would not. Stacks
/// that start alike form a tree, which branches where a word first differs.
class StackCache {
public:
    struct Read {
        const std::uintptr_t* address;
        std::uintptr_t value;
    };

    /// `start` tells apart the instructions and threads that can have this stack pointer.
    SiteId find(std::uintptr_t stack_pointer, std::uint64_t start) {
        Key key{stack_pointer, start};
        std::size_t matched = 0;
        for (const Run* run = &slot_of(key); run->site != SiteId::none; run = &slot_of(key)) {
            const Read* const first = reads_.data() + run->first_read;
            const Read* const read = first_difference(first);
            if (read->address == stopper.address) [[likely]] {
                ++hits_;
                return run->site;
            }
            // No stack pointer is as small as the number of a read.
            key = {static_cast<std::uint64_t>(read - reads_.data()), *read->address};
            matched += static_cast<std::size_t>(read - first) + 1;
        }
        missed_key_ = key;
        missed_after_ = matched;
        return SiteId::none;
    }

    /// Adds the stack that `find` has just missed, with all the reads of its unwind.
    void add(std::span<const Read> reads, SiteId site);
    void clear();

    StackCache() { clear(); }

private:
    struct Key {
        std::uint64_t place = 0;
        std::uint64_t value = 0;
    };

    struct Run {
        Key key;
        std::uint32_t first_read = 0;
        SiteId site = SiteId::none;
    };

    /// Ends each run. It never matches, so the search needs no test for the end.
    static constexpr std::uintptr_t zero = 0;
    static constexpr Read stopper{&zero, 1};

    static const Read* first_difference(const Read* read) {
#pragma GCC unroll 4
        while (*read->address == read->value) {
            ++read;
        }
        return read;
    }

    /// The run with this key, or the vacant slot for it.
    Run& slot_of(Key key) {
        const auto mixed = static_cast<std::uint32_t>(key.place * 8 + key.value) * 0x9e3779b1U;
        for (std::size_t at = mixed >> 17;; ++at) {
            Run& run = runs_[at & (runs_.size() - 1)];
            if (run.key.place == key.place && run.key.value == key.value) [[likely]] {
                return run;
            }
            if (run.site == SiteId::none) {
                return run;
            }
        }
    }

    Vector<Run> runs_;
    std::size_t run_count_ = 0;
    Vector<Read> reads_;
    std::size_t hits_ = 0;
    /// Misses to let pass before the cache is filled again.
    std::size_t resting_ = 0;
    Key missed_key_;
    std::size_t missed_after_ = 0;
};

}  // namespace heapscope::recorder
