#pragma once

#include "heapscope/base/address_range.h"
#include "heapscope/recorder/proc_file.h"

namespace heapscope::recorder {

/// Tells which pages are resident or swapped without touching them, by `/proc/self/pagemap`.
class PageMap {
public:
    struct Entry {
        std::uint64_t bits;

        bool is_present() const { return bits >> 63 != 0; }
        bool is_swapped() const { return (bits >> 62 & 1) != 0; }
        bool is_file() const { return (bits >> 61 & 1) != 0; }
        /// A page that is not exclusive is either shared or the kernel's zero page. The zero page
        /// stands in for memory that was only read, and is not part of the resident size.
        bool is_exclusive() const { return (bits >> 56 & 1) != 0; }
    };

    /// Calls `visit(address, entry)` for each page of the range that is present or swapped. False
    /// if the file cannot be read.
    template <typename Visit>
    bool for_each_page(AddressRange range, Visit visit) {
        const std::uintptr_t page_bytes = host::page_bytes();
        for (range = range.widened_to(page_bytes); !range.empty();) {
            constexpr std::size_t most = 2048;
            const std::size_t count = std::min<std::size_t>(range.size() / page_bytes, most);
            Entry* first = buffer_.spare(count);
            const std::int64_t bytes =
                file.read_at(range.begin / page_bytes * sizeof(Entry),
                             {reinterpret_cast<std::uint8_t*>(first), count * sizeof(Entry)});
            // The file ends where the kernel's addresses begin.
            if (bytes <= 0) {
                return bytes == 0;
            }
            const std::span entries(first, static_cast<std::size_t>(bytes) / sizeof(Entry));
            for (const Entry entry : entries) {
                if (entry.is_present() || entry.is_swapped()) {
                    visit(range.begin, entry);
                }
                range.begin += page_bytes;
            }
        }
        return true;
    }

    ProcFile file{"/proc/self/pagemap"};

private:
    Vector<Entry> buffer_;
};

}  // namespace heapscope::recorder
