#pragma once

#include <bit>

#include "heapscope/base/hash_index.h"
#include "heapscope/inspect/regions.h"

namespace heapscope::inspect {

/// Reads the pages that could hold a pointer: those that the program can have written, and that
/// are resident or swapped. The others are passed over.
class ProgramMemory {
public:
    /// Returns false if the page map cannot be read. `is_frozen` says that no thread can unmap or
    /// protect the pages during the scan.
    bool add(const Region& region, recorder::PageMap& page_map, bool is_frozen);

    /// Whether the whole range can be read in place without a fault.
    bool is_directly_readable(AddressRange range);

    /// Calls `visit(address, word)` for each aligned word in the range. The kernel copies them, so
    /// nothing can fault. `visit` must not call this again.
    template <typename Visit>
    void for_each_word(AddressRange range, Visit visit) {
        range = range.whole_words();
        for (std::span<const std::uintptr_t> words; !(words = read_next(range)).empty();) {
            for (const std::uintptr_t word : words) {
                visit(range.begin, word);
                range.begin += word_bytes;
            }
        }
    }

    /// Moves the range's beginning past the pages that are passed over. False if none is left.
    bool skip_to_readable(AddressRange& range);

    /// 0 if it cannot be read, or is not aligned. A `visit` must not call this either.
    std::uintptr_t word_at(std::uintptr_t address);

    /// The size of the pages that have contents but could not be read.
    std::int64_t unread_bytes() const { return unread_bytes_; }

private:
    static constexpr std::uintptr_t group_pages = 64;

    /// A bit for each page.
    struct Group {
        std::uint64_t wanted = 0;
        std::uint64_t directly_readable = 0;
    };

    Group group_of(std::uintptr_t page);
    /// Moves the range's beginning to the next words that can be read, and gives some of them.
    std::span<const std::uintptr_t> read_next(AddressRange& range);
    /// Returns the words from a cached copy of their page, which is made when the same page is
    /// asked for twice in a row. Otherwise it returns none.
    std::span<const std::uintptr_t> read_from_copy(AddressRange range);

    unsigned page_bits_ = static_cast<unsigned>(std::countr_zero(host::page_bytes()));
    WordMap<Group> groups_;
    std::uintptr_t last_number_ = UINTPTR_MAX;
    Group last_group_;
    Vector<std::uintptr_t> buffer_;
    std::uintptr_t last_page_ = 0;
    Vector<std::uintptr_t> last_pages_copy_;
    std::int64_t unread_bytes_ = 0;
};

}  // namespace heapscope::inspect
