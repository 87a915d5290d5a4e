#pragma once

#include <array>

#include "heapscope/tool/heap/span.h"
#include "heapscope/tool/heap/system_pages.h"

namespace heapscope::tool {

/// Hands out spans, and finds the span of an address. Free spans are dirty (used before) or clean
/// (zero, and not resident). Before clean memory is taken, as much dirty memory goes back to the
/// system, so that a program whose block sizes shift does not pay for both phases.
class PageHeap {
public:
    PageHeap() = default;
    PageHeap(const PageHeap&) = delete;
    PageHeap& operator=(const PageHeap&) = delete;
    ~PageHeap();

    /// Every span consists of whole pages of this size, so every `bytes` below is a multiple of it.
    /// It is never smaller than the system's page, because purging a span must leave its
    /// neighbours alone.
    std::size_t page_bytes() const { return page_bytes_; }

    /// The span's `use` tells whether it is clean, and the caller then overwrites it. Returns null
    /// if the system has no memory.
    Span* take(std::size_t bytes);
    bool has_dirty(std::size_t bytes) const { return dirty_.find(bytes) != nullptr; }
    void give_back(Span* span);

    /// Extends a span into the free memory behind it, if there is enough.
    bool grow(Span* span, std::size_t bytes);
    void shrink(Span* span, std::size_t bytes);

    void purge_all() { purge(dirty_.bytes); }

    /// Calls `visit(span)` for every span, free or not.
    template <typename Visit>
    void for_each_span(Visit visit) const {
        for (const Span* batch : record_batches_) {
            for (const Span& span : std::span(batch, batch_size)) {
                if (span.use != Span::Use::none) {
                    visit(span);
                }
            }
        }
    }

    /// Returns null for an address that is in no span.
    Span* span_at(std::uintptr_t address) const {
        const std::size_t leaf = leaf_of(address);
        if (leaf >= leaves_.size() || leaves_[leaf] == nullptr) {
            return nullptr;
        }
        // The entries inside a free span are stale, so check that the span still contains the
        // address.
        Span* span = leaves_[leaf][(address >> unit_shift) & (leaf_entries - 1)];
        return span != nullptr && address - span->start < span->bytes ? span : nullptr;
    }

private:
    static constexpr std::size_t batch_size = 128;
    static constexpr unsigned leaf_shift = 27;
    static constexpr std::size_t leaf_entries = std::size_t{1} << (leaf_shift - unit_shift);

    /// Addresses near the first mapping get the lowest numbers, which keeps `leaves_` short.
    std::size_t leaf_of(std::uintptr_t address) const { return (address ^ origin_) >> leaf_shift; }

    /// A mapping has a guard page before its spans and one after, which keep them apart from
    /// another mapping's and absorb an overrun. The third page is room for alignment.
    std::size_t mapping_overhead() const { return 3 * page_bytes_; }

    /// Free spans by size.
    struct Bins {
        std::array<SpanList, 128> lists;
        std::array<std::uint64_t, 2> occupied{};
        std::size_t bytes = 0;

        void add(Span* span);
        void remove(Span* span);
        Span* find(std::size_t least_bytes) const;
        Span* largest() const;
    };

    Bins& bins_of(const Span* span) { return span->use == Span::Use::dirty ? dirty_ : clean_; }
    Span* map_more(std::size_t bytes);
    Span* split(Span* span, std::size_t bytes);
    void add_free(Span* span, Span::Use use);
    void list_free(Span* span);
    void purge(std::size_t bytes);
    void point_at(Span* span, std::uintptr_t begin, std::uintptr_t end);
    Span* new_span();
    void retire(Span* span);

    /// A two-level radix tree, which gives the span of each unit.
    Vector<Span**> leaves_;
    /// The address of the first mapping.
    std::uintptr_t origin_ = 0;
    std::size_t page_bytes_ = std::max(unit_bytes, system_page_bytes());
    Bins dirty_;
    Bins clean_;
    /// Records are reused and never freed, so that stale entries stay safe to look at.
    SpanList retired_;
    Vector<Span*> record_batches_;
};

}  // namespace heapscope::tool
