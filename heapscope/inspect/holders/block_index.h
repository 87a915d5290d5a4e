#pragma once

#include "heapscope/inspect/holders/program_memory.h"
#include "heapscope/inspect/process.h"

namespace heapscope::inspect {

using BlockNumber = std::uint32_t;
inline constexpr BlockNumber no_block = ~0U;

/// What the scan keeps for each block. It is packed into 16 bytes, since a heap may have hundreds
/// of millions of blocks.
struct [[gnu::packed]] alignas(8) IndexedBlock {
    enum class State : std::uint8_t {
        unseen,
        /// An interior pointer leads to it, but a pointer to its start may yet be found. In the
        /// search for lost blocks: another lost block points to it.
        candidate,
        /// The search for a cycle has passed it.
        walked,
        reached,
    };

    std::uint64_t begin : 52;
    /// The whole block can be read in place without a fault.
    bool is_directly_readable : 1;
    State state : 2;
    /// The pointer by which it was reached points into it, not to its start.
    bool is_interior : 1;
    /// The block from which it was reached had already led to another of the same size.
    bool is_branch : 1;
    /// A second root leads to it.
    bool is_shared : 1;
    /// An index into `BlockIndex::origins`.
    std::uint32_t origin : 22;
    /// It saturates, so use `BlockIndex::range_of` for the true size.
    std::uint64_t size : 16;
    /// See the head of `marker.h`.
    std::uint32_t label;
};

/// The live blocks in the order of their addresses, to find the one that a word points into.
class BlockIndex {
public:
    /// The range of blocks in which a search must look, and the most likely one.
    struct Guess {
        BlockNumber first = 0;
        BlockNumber likely = 0;
        BlockNumber end = 0;
    };

    BlockIndex() = default;
    BlockIndex(const BlockIndex&) = delete;
    BlockIndex& operator=(const BlockIndex&) = delete;
    ~BlockIndex();

    /// Returns false if there is no memory for the table, or if the blocks have changed meanwhile.
    bool build(const BlockSource& source, recorder::PageMap& page_map, ProgramMemory& memory);

    std::uint32_t count() const { return count_; }
    IndexedBlock& operator[](BlockNumber number) { return blocks_[number]; }
    /// Scratch space for the marker, with one entry for each block.
    BlockNumber* queue() { return reinterpret_cast<BlockNumber*>(blocks_ + count_); }

    AddressRange range_of(BlockNumber number) {
        const auto begin = static_cast<std::uintptr_t>(blocks_[number].begin);
        const auto size = static_cast<std::uintptr_t>(blocks_[number].size);
        return {begin, begin + (size != large ? size : *large_sizes_.find(begin))};
    }

    /// The distinct sites and callers of the blocks. The ranges of these entries are empty.
    std::span<const LiveBlock> origins() const { return origins_; }

    bool is_preexisting(BlockNumber number) const {
        return origins_[blocks_[number].origin].is_preexisting();
    }

    /// A quick range check, which rejects most words that are not pointers.
    bool may_contain(std::uintptr_t word) const { return word - lowest_ < span_; }

    // A search has two steps, `guess` and `find`, so that the caller can prefetch the block's entry
    // between them.
    Guess guess(std::uintptr_t word) {
        const Chunk* chunk = chunks_.find(word >> chunk_bits);
        if (chunk == nullptr) {
            return guess_among_large(word);
        }
        const std::size_t slice = slice_of(word);
        const BlockNumber first = (*chunk)[slice];
        const BlockNumber end = (*chunk)[slice + 1];
        const auto share =
            static_cast<BlockNumber>(word % slice_bytes * (end - first) / slice_bytes);
        return {first, first + share, end};
    }
    BlockNumber find(std::uintptr_t word, const Guess& guess);

    /// The block that the word points to or into, or `no_block`.
    BlockNumber find(std::uintptr_t word) {
        return may_contain(word) ? find(word, guess(word)) : no_block;
    }

    /// Calls `visit(range)` for the parts of the range that no block covers.
    template <typename Visit>
    void for_each_gap(AddressRange range, Visit visit) {
        BlockNumber next = first_above(range.begin, 0, count_);
        for (next -= next > 0 ? 1 : 0; next < count_ && blocks_[next].begin < range.end; ++next) {
            const AddressRange block = range_of(next);
            if (block.begin > range.begin) {
                visit(AddressRange{range.begin, block.begin});
            }
            range.begin = std::max(range.begin, block.end);
        }
        if (!range.empty()) {
            visit(range);
        }
    }

    bool has_block_in(AddressRange range) const {
        return first_above(range.begin - 1, 0, count_) != first_above(range.end - 1, 0, count_);
    }

private:
    static constexpr unsigned chunk_bits = 20;
    static constexpr std::uintptr_t slice_bytes = 4096;
    static constexpr std::size_t slice_count = (std::size_t{1} << chunk_bits) / slice_bytes;
    static constexpr std::uintptr_t large = UINT16_MAX;

    /// A MiB of address space in which some block begins or ends. For each of its slices, and for
    /// its end, it holds the number of the first block that begins there or later.
    using Chunk = std::array<BlockNumber, slice_count + 1>;

    static std::size_t slice_of(std::uintptr_t address) {
        return address / slice_bytes % slice_count;
    }

    std::uint64_t count_blocks(const BlockSource& source, recorder::PageMap& page_map);
    void number_chunks();
    bool sort_slices();
    void add(const LiveBlock& block, ProgramMemory& memory);
    std::uint32_t origin_of(const LiveBlock& block);
    Chunk& chunk_at(std::uintptr_t address);
    Guess guess_among_large(std::uintptr_t word) const;
    BlockNumber first_above(std::uintptr_t address, BlockNumber first, BlockNumber end) const;
    std::size_t table_bytes() const;

    IndexedBlock* blocks_ = nullptr;
    std::uint32_t count_ = 0;
    std::uintptr_t lowest_ = 0;
    std::uintptr_t span_ = 0;
    WordMap<Chunk> chunks_;
    std::uintptr_t last_chunk_number_ = UINTPTR_MAX;
    Chunk* last_chunk_ = nullptr;
    WordMap<std::uintptr_t> large_sizes_;
    Vector<BlockNumber> large_blocks_;
    Vector<LiveBlock> origins_;
    WordMap<std::uint32_t> origin_numbers_;
};

}  // namespace heapscope::inspect
