// The tables that describe each live block. A block is either in `the_blocks`, with its stamp in
// `the_stamps`, or in `the_early_blocks`.
#pragma once

#include "heapscope/format/frees.h"
#include "heapscope/native/counting/block_table.h"

namespace heapscope::native {

inline constinit BlockTable the_blocks;
/// The stamps have a table of their own, so that they take no memory while all of them are 0. That
/// is so in a run that records from the start, until its first step.
inline constinit ShadowMap<recorder::Stamp> the_stamps;

/// A small block that was allocated before recording first started; see `fast_paths.h`.
struct EarlyBlock {
    static bool fits(std::size_t size) { return size - 1 < UINT8_MAX; }

    EarlyBlock() = default;
    EarlyBlock(std::size_t size, format::CallerTag tag)
        : bytes(static_cast<std::uint8_t>(size)), caller(index_of(tag) & format::caller_tag_mask) {}

    BlockRecord record() const {
        return {recorder::SiteId::unrecorded, recorder::Stamp{caller}, bytes};
    }

    std::uint32_t bytes : 32 - format::caller_tag_bits = 0;  ///< 0 is no block
    std::uint32_t caller : format::caller_tag_bits = 0;
};
inline constinit ShadowMap<EarlyBlock> the_early_blocks;

}  // namespace heapscope::native
