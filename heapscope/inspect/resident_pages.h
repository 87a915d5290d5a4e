#pragma once

#include <array>
#include <bit>

#include "heapscope/base/hash_index.h"
#include "heapscope/inspect/regions.h"
#include "heapscope/recorder/resident/page_map.h"

namespace heapscope::inspect {

/// What a page is used for.
enum class PageUse : std::uint8_t {
    absent,
    other,
    file,
    mapping,
    stack,
    profiler,
    /// In one of glibc's heaps, where `malloc_trim` gives it back if it is free.
    trimmable,
    /// Elsewhere in the allocator's memory.
    allocator,
    /// In a mapping that the allocator has made for one block.
    lone_block,
    count,
};

struct Page {
    PageUse use : 7;
    bool is_exclusive : 1;
    /// How much of it the footprints of live blocks cover.
    std::uint32_t used_bytes : 24;
};

/// A sparse table of the process's resident pages, with four bytes for each page.
class ResidentPages {
public:
    /// Adds as many pages as `smaps` says are resident in the region. Returns the bytes for which
    /// it found no page, because threads have released them meanwhile, or nothing if the page map
    /// cannot be read.
    std::optional<std::int64_t> add(const Region& region, PageUse use, recorder::PageMap& page_map);

    /// Calls `visit(page, its addresses)` for the resident pages that the range touches.
    template <typename Visit>
    void for_each_in(AddressRange range, Visit visit) {
        if (range.empty()) {
            return;
        }
        const std::uintptr_t last = (range.end - 1) >> page_bits_;
        for (std::uintptr_t number = range.begin >> page_bits_; number <= last;) {
            const std::uintptr_t last_in_group = std::min(last, number | (group_pages - 1));
            for (Group* group = find(number / group_pages);
                 group != nullptr && number <= last_in_group; ++number) {
                if (Page& page = (*group)[number % group_pages]; page.use != PageUse::absent) {
                    visit(page, AddressRange{number << page_bits_, (number + 1) << page_bits_});
                }
            }
            number = last_in_group + 1;
        }
    }

    template <typename Visit>
    void for_each(Visit visit) const {
        for (const auto& [number, group] : groups_) {
            for (const Page& page : group) {
                visit(page);
            }
        }
    }

    void set_use(AddressRange range, PageUse use) {
        for_each_in(range, [=](Page& page, AddressRange /*addresses*/) { page.use = use; });
    }

    PageUse use_at(std::uintptr_t address) {
        PageUse use = PageUse::absent;
        for_each_in({address, address + 1},
                    [&](const Page& page, AddressRange /*addresses*/) { use = page.use; });
        return use;
    }

private:
    static constexpr std::uintptr_t group_pages = 256;
    static constexpr std::uintptr_t no_group = UINTPTR_MAX;
    using Group = std::array<Page, group_pages>;

    Group* find(std::uintptr_t number) {
        if (std::exchange(last_number_, number) != number) {
            last_group_ = groups_.find(number);
        }
        return last_group_;
    }

    unsigned page_bits_ = static_cast<unsigned>(std::countr_zero(host::page_bytes()));
    WordMap<Group> groups_;
    std::uintptr_t last_number_ = no_group;
    Group* last_group_ = nullptr;
};

}  // namespace heapscope::inspect
