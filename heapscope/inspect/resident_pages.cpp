#include "heapscope/inspect/resident_pages.h"

namespace heapscope::inspect {

std::optional<std::int64_t> ResidentPages::add(const Region& region, PageUse use,
                                               recorder::PageMap& page_map) {
    const std::int64_t resident = region.resident_bytes >> page_bits_;
    if (resident == 0) {
        return 0;
    }
    std::int64_t exclusive = 0;
    const auto add_page = [&](std::uintptr_t address, recorder::PageMap::Entry entry) {
        if (entry.is_present()) {
            const std::uintptr_t number = address >> page_bits_;
            groups_[number / group_pages][number % group_pages] =
                Page{use, entry.is_exclusive(), 0};
            exclusive += entry.is_exclusive() ? 1 : 0;
        }
    };
    last_number_ = no_group;
    const std::optional<AddressRange> read = for_each_used_page(region, page_map, add_page);
    if (!read) {
        return std::nullopt;
    }
    // More pages may be present than are resident: the page of zeros looks like a shared one, and
    // threads may have touched more since the kernel counted.
    std::int64_t exclusive_left = std::min(exclusive, resident);
    std::int64_t shared_left = resident - exclusive_left;
    for_each_in(*read, [&](Page& page, AddressRange /*addresses*/) {
        if (std::int64_t& left = page.is_exclusive ? exclusive_left : shared_left; left > 0) {
            --left;
        } else {
            page.use = PageUse::absent;
        }
    });
    return shared_left << page_bits_;
}

}  // namespace heapscope::inspect
