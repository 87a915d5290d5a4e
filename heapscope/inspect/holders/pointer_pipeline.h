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

/// Finds the blocks that words point into, each a few words late. Nearly every search misses the
/// processor's cache, and this way the misses overlap.
class PointerPipeline {
public:
    explicit PointerPipeline(BlockIndex& blocks) : blocks_(blocks) {}

    /// Calls `follow(pointer, block)` for an earlier word, if that is a pointer.
    template <typename Follow>
    void push(const Pointer& pointer, Follow follow) {
        if (pushed_ - popped_ == pending_.size()) {
            pop(follow);
        }
        const BlockIndex::Guess guess = blocks_.guess(pointer.word);
        __builtin_prefetch(&blocks_[guess.likely]);
        pending_[pushed_++ % pending_.size()] = {pointer, guess};
    }

    /// The same for the oldest word. False if there is none.
    template <typename Follow>
    bool pop(Follow follow) {
        if (popped_ == pushed_) {
            return false;
        }
        const Search& search = pending_[popped_++ % pending_.size()];
        if (const BlockNumber block = blocks_.find(search.pointer.word, search.guess);
            block != no_block) {
            follow(search.pointer, block);
        }
        return true;
    }

private:
    struct Search {
        Pointer pointer;
        BlockIndex::Guess guess;
    };

    BlockIndex& blocks_;
    std::array<Search, 16> pending_;
    std::size_t pushed_ = 0;
    std::size_t popped_ = 0;
};

}  // namespace heapscope::inspect
