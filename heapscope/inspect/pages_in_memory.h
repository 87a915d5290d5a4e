#pragma once

#include <array>

#include "heapscope/recorder/host.h"

namespace heapscope::inspect {

/// Calls `visit(page)` for the pages of the range that `mincore` finds in memory. It needs no file.
template <typename Visit>
void for_each_page_in_memory(AddressRange range, Visit visit) {
    const std::uintptr_t page_bytes = host::page_bytes();
    std::array<std::uint8_t, 512> flags{};
    for (AddressRange pages = range.widened_to(page_bytes); !pages.empty();) {
        const std::span batch(flags.data(), std::min(flags.size(), pages.size() / page_bytes));
        if (!host::find_resident_pages(pages.begin, batch)) {
            return;
        }
        for (const std::uint8_t flag : batch) {
            if ((flag & 1) != 0) {
                visit(AddressRange{pages.begin, pages.begin + page_bytes});
            }
            pages.begin += page_bytes;
        }
    }
}

}  // namespace heapscope::inspect
