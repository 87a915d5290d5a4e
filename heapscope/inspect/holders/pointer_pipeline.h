#pragma once

#include "heapscope/inspect/holders/block_index.h"

namespace heapscope::inspect {

struct Pointer {
    std::uintptr_t word = 0;
    /// `no_block` for a root.
    BlockNumber source = no_block;
    /// The source's label.
    std::uint32_t label = 0;
};

/// Finds the blocks that words point into. Nearly every search misses the processor's cache, so
/// each is prefetched and completed a few words later, which lets the misses overlap.
class PointerPipeline {
public:
    explicit PointerPipeline(BlockIndex& blocks) : blocks_(blocks) {}

    /// Calls `follow(pointer, block)` for an earlier word, if that is a pointer.
    template <typename Follow>
    void push(std::uintptr_t word, BlockNumber source, std::uint32_t label, Follow follow) {
        if (pushed_ - popped_ == pending_.size()) {
            pop(follow);
        }
        Search& search = pending_[pushed_++ % pending_.size()];
        search.pointer.word = word;
        search.pointer.source = source;
        search.pointer.label = label;
        search.guess = blocks_.guess(word);
        const BlockNumber likely = search.guess.likely;
        __builtin_prefetch(&blocks_[likely - std::min(likely, 2U)]);
        __builtin_prefetch(&blocks_[std::min(likely + 1, search.guess.end)]);
    }

    /// Completes the searches that are still pending.
    template <typename Follow>
    void flush(Follow follow) {
        while (popped_ != pushed_) {
            pop(follow);
        }
    }

private:
    struct Search {
        Pointer pointer;
        BlockIndex::Guess guess;
    };

    template <typename Follow>
    void pop(Follow follow) {
        const Search& search = pending_[popped_++ % pending_.size()];
        if (const BlockNumber block = blocks_.find(search.pointer.word, search.guess);
            block != no_block) {
            follow(search.pointer, block);
        }
    }

    BlockIndex& blocks_;
    std::array<Search, 16> pending_;
    std::size_t pushed_ = 0;
    std::size_t popped_ = 0;
};

}  // namespace heapscope::inspect
