#include "heapscope/inspect/holders/block_index.h"

namespace heapscope::inspect {
namespace {

static_assert(sizeof(IndexedBlock) == 16);

constexpr std::uint32_t origin_mask = (1U << 22) - 1;

/// A program can declare a block of its own at any address at all.
bool is_addressable(const LiveBlock& block) {
    return block.range.begin <= highest_address;
}

/// A pointer to a block of no bytes holds it too.
std::uintptr_t last_byte_of(AddressRange block) {
    return block.empty() ? block.begin : block.end - 1;
}

}  // namespace

BlockIndex::~BlockIndex() {
    if (blocks_ != nullptr) {
        host::unmap_scratch(blocks_, table_bytes());
    }
}

std::size_t BlockIndex::table_bytes() const {
    const std::size_t bytes = (count_ + std::size_t{1}) * (sizeof(IndexedBlock) + sizeof(count_));
    return AddressRange{0, bytes}.widened_to(host::page_bytes()).size();
}

BlockIndex::Chunk& BlockIndex::chunk_at(std::uintptr_t address) {
    if (const std::uintptr_t number = address >> chunk_bits;
        std::exchange(last_chunk_number_, number) != number) {
        last_chunk_ = &chunks_[number];
    }
    return *last_chunk_;
}

std::uint64_t BlockIndex::count_blocks(const BlockSource& source, recorder::PageMap& page_map) {
    std::uint64_t count = 0;
    AddressRange all{UINTPTR_MAX, 0};
    for_each_block(source, page_map, [&](const LiveBlock& block) {
        if (is_addressable(block)) {
            ++count;
            ++chunk_at(block.range.begin)[slice_of(block.range.begin) + 1];
            const std::uintptr_t last = last_byte_of(block.range);
            chunk_at(last);
            all = {std::min(all.begin, block.range.begin), std::max(all.end, last + 1)};
        }
    });
    lowest_ = all.begin;
    span_ = all.size();
    return count;
}

/// Turns the counts into positions, as in a counting sort. Each entry gets the first number of the
/// slice before it, and `add` then advances it to the first number of its own slice.
void BlockIndex::number_chunks() {
    Vector<WordMap<Chunk>::Entry*> in_order;
    for (auto& entry : chunks_) {
        in_order.push_back(&entry);
    }
    std::ranges::sort(in_order, {}, [](const auto* entry) { return entry->key; });
    BlockNumber next = 0;
    for (auto* entry : in_order) {
        for (BlockNumber& count : entry->value) {
            count = std::exchange(next, next + count);
        }
    }
}

std::uint32_t BlockIndex::origin_of(const LiveBlock& block) {
    const format::CallerTag caller =
        block.site == recorder::SiteId::unrecorded ? block.caller : format::CallerTag::unknown;
    std::uint32_t& number =
        origin_numbers_[std::uint64_t{index_of(block.site)} << 32 | index_of(caller)];
    if (number == 0) {
        origins_.push_back({{}, block.site, caller});
        number = origins_.count();
    }
    return number - 1;
}

void BlockIndex::add(const LiveBlock& block, ProgramMemory& memory) {
    BlockNumber& next = chunk_at(block.range.begin)[slice_of(block.range.begin) + 1];
    if (next == count_) {
        return;
    }
    const std::uintptr_t size = std::min(block.range.size(), large);
    if (size == large) {
        large_sizes_[block.range.begin] = block.range.size();
    }
    blocks_[next++] = {.begin = block.range.begin & highest_address,
                       .is_directly_readable = memory.is_directly_readable(block.range),
                       .origin = origin_of(block) & origin_mask,
                       .size = size & large};
}

bool BlockIndex::sort_slices() {
    const auto address = [](const IndexedBlock& block) -> std::uint64_t { return block.begin; };
    for (const auto& [number, chunk] : chunks_) {
        // A thread that should be asleep may have added a block since they were counted.
        if (!std::ranges::is_sorted(chunk)) {
            return false;
        }
        for (std::size_t slice = 0; slice < slice_count; ++slice) {
            if (const std::span blocks(blocks_ + chunk[slice], blocks_ + chunk[slice + 1]);
                !std::ranges::is_sorted(blocks, {}, address)) {
                std::ranges::sort(blocks, {}, address);
            }
        }
    }
    return true;
}

bool BlockIndex::build(const BlockSource& source, recorder::PageMap& page_map,
                       ProgramMemory& memory) {
    const std::uint64_t count = count_blocks(source, page_map);
    if (count >= std::min<std::uint64_t>(no_block, SIZE_MAX / 32)) {
        return false;
    }
    count_ = static_cast<std::uint32_t>(count);
    blocks_ = static_cast<IndexedBlock*>(host::map_scratch(table_bytes()));
    if (blocks_ == nullptr) {
        return false;
    }
    number_chunks();
    // If blocks have vanished since they were counted, their entries stay zero, so origin 0 must be
    // harmless.
    origin_of({.site = recorder::SiteId::ignored});
    for_each_block(source, page_map, [&](const LiveBlock& block) {
        if (is_addressable(block)) {
            add(block, memory);
        }
    });
    if (!sort_slices()) {
        return false;
    }
    for (BlockNumber number = 0; number < count_; ++number) {
        if (blocks_[number].size == large) {
            large_blocks_.push_back(number);
        }
    }
    return origins_.count() <= origin_mask;
}

BlockIndex::Guess BlockIndex::guess_among_large(std::uintptr_t word) const {
    const BlockNumber* above = std::ranges::partition_point(
        large_blocks_, [&](BlockNumber number) { return blocks_[number].begin <= word; });
    const BlockNumber end = above != large_blocks_.begin() ? above[-1] + 1 : 0;
    return {end, end, end};
}

BlockNumber BlockIndex::first_above(std::uintptr_t address, BlockNumber first,
                                    BlockNumber end) const {
    const IndexedBlock* above =
        std::partition_point(blocks_ + first, blocks_ + end,
                             [=](const IndexedBlock& block) { return block.begin <= address; });
    return static_cast<BlockNumber>(above - blocks_);
}

BlockNumber BlockIndex::find(std::uintptr_t word, const Guess& guess) {
    // Blocks are mostly spread evenly, so this is an exponential search outwards from the guess.
    auto [first, probe, end] = guess;
    for (BlockNumber step = 1; first <= probe && probe < end; step *= 2) {
        if (blocks_[probe].begin <= word) {
            first = probe + 1;
            probe += step;
        } else {
            end = probe;
            probe -= step;
        }
    }
    const BlockNumber above = first_above(word, first, end);
    if (above == 0) {
        return no_block;
    }
    const AddressRange block = range_of(above - 1);
    return block.begin <= word && word <= last_byte_of(block) ? above - 1 : no_block;
}

}  // namespace heapscope::inspect
