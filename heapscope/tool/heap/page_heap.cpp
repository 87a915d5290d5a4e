#include "heapscope/tool/heap/page_heap.h"

#include <bit>
#include <new>

namespace heapscope::tool {
namespace {

constexpr std::size_t mebibyte = std::size_t{1} << 20;
constexpr std::size_t usual_mapping_bytes = 32 * mebibyte;
/// Up to this much dirty memory is kept, because reusing it is far cheaper than a page fault.
constexpr std::size_t most_dirty_bytes = 32 * mebibyte;
/// Less than this is not worth a system call.
constexpr std::size_t harmless_dirty_bytes = mebibyte;

std::size_t bin_of(std::size_t bytes) {
    const std::size_t units = bytes >> unit_shift;
    return units < 64 ? units : 57 + static_cast<std::size_t>(std::bit_width(units));
}

bool is_free(const Span* span) {
    return span != nullptr && (span->use == Span::Use::dirty || span->use == Span::Use::clean);
}

}  // namespace

void PageHeap::Bins::add(Span* span) {
    const std::size_t bin = bin_of(span->bytes);
    lists[bin].push(span);
    occupied[bin / 64] |= std::uint64_t{1} << (bin % 64);
    bytes += span->bytes;
}

void PageHeap::Bins::remove(Span* span) {
    const std::size_t bin = bin_of(span->bytes);
    lists[bin].remove(span);
    if (lists[bin].first() == nullptr) {
        occupied[bin / 64] &= ~(std::uint64_t{1} << (bin % 64));
    }
    bytes -= span->bytes;
}

Span* PageHeap::Bins::find(std::size_t least_bytes) const {
    constexpr int most_tries = 16;
    std::size_t bin = bin_of(least_bytes);
    Span* span = lists[bin].first();
    for (int tries = 0; span != nullptr && tries < most_tries; span = span->next, ++tries) {
        if (span->bytes >= least_bytes) {
            return span;
        }
    }
    for (++bin; bin < lists.size(); bin = round_up(bin + 1, 64)) {
        if (const std::uint64_t larger = occupied[bin / 64] >> (bin % 64)) {
            return lists[bin + static_cast<std::size_t>(std::countr_zero(larger))].first();
        }
    }
    return nullptr;
}

Span* PageHeap::Bins::largest() const {
    const std::size_t word = occupied[1] != 0 ? 1 : 0;
    return lists[64 * word + static_cast<std::size_t>(std::bit_width(occupied[word])) - 1].first();
}

PageHeap::~PageHeap() {
    for (Span** leaf : leaves_) {
        host::free_memory(leaf);
    }
    for (Span* batch : record_batches_) {
        host::free_memory(batch);
    }
}

Span* PageHeap::take(std::size_t bytes) {
    Span* span = dirty_.find(bytes);
    if (span == nullptr) {
        if (dirty_.bytes > harmless_dirty_bytes) {
            purge(bytes);
        }
        span = clean_.find(bytes);
    }
    if (span != nullptr) {
        bins_of(span).remove(span);
    } else if (span = map_more(bytes); span == nullptr) {
        return nullptr;
    }
    if (Span* rest = split(span, bytes)) {
        list_free(rest);
    }
    point_at(span, span->start, span->end());
    return span;
}

void PageHeap::give_back(Span* span) {
    add_free(span, Span::Use::dirty);
    if (dirty_.bytes > most_dirty_bytes) {
        purge(dirty_.bytes - most_dirty_bytes / 2);
    }
}

bool PageHeap::grow(Span* span, std::size_t bytes) {
    std::size_t available = span->bytes;
    while (available < bytes && is_free(span_at(span->start + available))) {
        available += span_at(span->start + available)->bytes;
    }
    if (available < bytes) {
        return false;
    }
    const std::uintptr_t old_end = span->end();
    std::size_t clean_bytes = 0;
    while (span->bytes < bytes) {
        Span* neighbour = span_at(span->end());
        bins_of(neighbour).remove(neighbour);
        if (Span* rest = split(neighbour, std::min(neighbour->bytes, bytes - span->bytes))) {
            list_free(rest);
        }
        span->bytes += neighbour->bytes;
        clean_bytes += neighbour->use == Span::Use::clean ? neighbour->bytes : 0;
        retire(neighbour);
    }
    point_at(span, old_end, span->end());
    if (dirty_.bytes > harmless_dirty_bytes) {
        purge(clean_bytes);
    }
    return true;
}

void PageHeap::shrink(Span* span, std::size_t bytes) {
    if (Span* rest = split(span, bytes)) {
        give_back(rest);
    }
}

Span* PageHeap::map_more(std::size_t bytes) {
    const std::size_t usable = std::max(bytes, usual_mapping_bytes);
    const std::uintptr_t mapping = map_pages(usable + mapping_overhead());
    if (mapping == 0) {
        return nullptr;
    }
    if (leaves_.empty()) {
        origin_ = mapping;
    }
    Span* span = new_span();
    *span = {.start = round_up(mapping + 1, page_bytes_),
             .bytes = usable,
             .use = Span::Use::clean,
             .mapping = mapping,
             .mapping_bytes = usable + mapping_overhead()};
    return span;
}

/// Cuts `span` down to `bytes`, and returns the rest if there is any.
Span* PageHeap::split(Span* span, std::size_t bytes) {
    if (span->bytes == bytes) {
        return nullptr;
    }
    Span* rest = new_span();
    *rest = *span;
    rest->start += bytes;
    rest->bytes -= bytes;
    span->bytes = bytes;
    return rest;
}

void PageHeap::add_free(Span* span, Span::Use use) {
    span->use = use;
    for (Span* neighbour : {span_at(span->start - 1), span_at(span->end())}) {
        if (neighbour != nullptr && neighbour->use == use) {
            bins_of(neighbour).remove(neighbour);
            span->start = std::min(span->start, neighbour->start);
            span->bytes += neighbour->bytes;
            retire(neighbour);
        }
    }
    if (use == Span::Use::clean && span->bytes + mapping_overhead() == span->mapping_bytes &&
        unmap_pages(span->mapping, span->mapping_bytes)) {
        retire(span);
        return;
    }
    list_free(span);
}

/// Only the first and last entries of a free span are set, because only its neighbours look it up.
void PageHeap::list_free(Span* span) {
    point_at(span, span->start, span->start + 1);
    point_at(span, span->end() - 1, span->end());
    bins_of(span).add(span);
}

void PageHeap::purge(std::size_t bytes) {
    for (std::size_t purged = 0; purged < bytes && dirty_.bytes > 0;) {
        Span* span = dirty_.largest();
        if (!purge_pages(span->start, span->bytes)) {
            return;
        }
        purged += span->bytes;
        dirty_.remove(span);
        add_free(span, Span::Use::clean);
    }
}

void PageHeap::point_at(Span* span, std::uintptr_t begin, std::uintptr_t end) {
    for (std::uintptr_t address = begin; address < end; address += unit_bytes) {
        leaves_.grow_to(leaf_of(address) + 1);
        Span**& leaf = leaves_[leaf_of(address)];
        if (leaf == nullptr) {
            leaf = static_cast<Span**>(host::resize_memory(nullptr, leaf_entries * sizeof(void*)));
            std::fill_n(leaf, leaf_entries, nullptr);
        }
        leaf[(address >> unit_shift) & (leaf_entries - 1)] = span;
    }
}

Span* PageHeap::new_span() {
    if (retired_.first() == nullptr) {
        auto* batch = static_cast<Span*>(host::resize_memory(nullptr, batch_size * sizeof(Span)));
        record_batches_.push_back(batch);
        for (std::size_t i = 0; i < batch_size; ++i) {
            retire(new (batch + i) Span);
        }
    }
    Span* span = retired_.first();
    retired_.remove(span);
    return span;
}

void PageHeap::retire(Span* span) {
    *span = {};
    retired_.push(span);
}

}  // namespace heapscope::tool
