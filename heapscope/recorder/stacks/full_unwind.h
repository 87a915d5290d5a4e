// A host's full unwinder serves where frame rules do not, and checks them for `--verify-stacks`.
#pragma once

#include <atomic>

#include "heapscope/recorder/messages.h"
#include "heapscope/recorder/stacks/sites.h"

namespace heapscope::recorder {

/// How many allocation functions lead a stack is known only after the unwind.
inline constexpr std::uint32_t usual_allocation_frames = 3;

/// Unwinds into `builder`. `trace(room)` gives at most that many addresses, innermost first, and
/// `frame_at` gives the frame of each.
template <typename Trace, typename FrameAt>
void unwind_fully(std::uint64_t depth, Trace trace, FrameAt frame_at, StackBuilder& builder) {
    constexpr std::size_t most_frames = 4096;
    const auto add = [&](std::uintptr_t address) { return builder.add(frame_at(address)); };
    for (std::size_t room = depth + usual_allocation_frames;; room *= 2) {
        const std::span<const std::uintptr_t> addresses = trace(room);
        builder.reset();
        if (!std::ranges::all_of(addresses, add) || addresses.size() < room || room > most_frames) {
            return;
        }
    }
}

/// Compares the sites from the cache and the frame rules with those of full unwinds.
class StackVerifier {
public:
    /// Returns true at the first difference.
    bool compare(SiteId quick, bool was_cached, SiteId full) {
        ++verified_;
        cached_ += was_cached ? 1 : 0;
        return quick != full && wrong_++ == 0;
    }

    void report() const {
        print_message(TextBuffer::of("verified ", verified_.load(), " stacks, ", cached_.load(),
                                     " from the cache: ", wrong_.load(), " differed")
                          .view());
    }

private:
    std::atomic<std::uint64_t> verified_ = 0;
    std::atomic<std::uint64_t> cached_ = 0;
    std::atomic<std::uint64_t> wrong_ = 0;
};

}  // namespace heapscope::recorder
