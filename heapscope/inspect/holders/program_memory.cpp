#include "heapscope/inspect/holders/program_memory.h"

#include "heapscope/inspect/pages_in_memory.h"
#include "heapscope/inspect/read_memory.h"

namespace heapscope::inspect {

bool ProgramMemory::add(const Region& region, recorder::PageMap& page_map, bool is_frozen) {
    const bool is_file = region.kind == Region::Kind::file;
    const bool is_written = region.is_shared ? region.may_be_written : region.anonymous_bytes != 0;
    if (is_file && !region.is_writable && !is_written) {
        return true;
    }
    // Reading the pages that only other processes have used would add them to this one's size.
    if (region.is_anonymous_shared) {
        std::int64_t bytes = -region.resident_bytes;
        for_each_page_in_memory(region.range, [&](AddressRange page) {
            bytes += static_cast<std::int64_t>(page.size());
        });
        unread_bytes_ += std::max<std::int64_t>(bytes, 0);
    }
    if (region.is_device || !region.is_readable) {
        unread_bytes_ += region.resident_bytes;
        return true;
    }
    const bool is_directly_readable = is_frozen && !is_file && !region.has_protection_key;
    // The kernel's marks for guard pages and for `userfaultfd` look like swapped pages. Reading one
    // of the latter would wait for a thread that is at rest.
    const bool reads_swapped = region.swapped_bytes != 0 && !region.has_fault_handler;
    unread_bytes_ += region.has_fault_handler ? region.swapped_bytes : 0;
    last_number_ = UINTPTR_MAX;
    const auto add_page = [&](std::uintptr_t address, recorder::PageMap::Entry entry) {
        const bool is_unwritten = entry.is_file() && !region.is_shared;
        if (entry.is_present() ? !is_unwritten : reads_swapped) {
            const std::uintptr_t page = address >> page_bits_;
            const std::uint64_t bit = std::uint64_t{1} << page % group_pages;
            Group& group = groups_[page / group_pages];
            group.wanted |= bit;
            group.directly_readable |= is_directly_readable && entry.is_present() ? bit : 0;
        }
    };
    return for_each_used_page(region, page_map, add_page).has_value();
}

ProgramMemory::Group ProgramMemory::group_of(std::uintptr_t page) {
    if (const std::uintptr_t number = page / group_pages;
        std::exchange(last_number_, number) != number) {
        const Group* group = groups_.find(number);
        last_group_ = group != nullptr ? *group : Group{};
    }
    return last_group_;
}

bool ProgramMemory::is_directly_readable(AddressRange range) {
    for (std::uintptr_t page = range.begin >> page_bits_; page << page_bits_ < range.end; ++page) {
        if ((group_of(page).directly_readable >> page % group_pages & 1) == 0) {
            return false;
        }
    }
    return true;
}

// Neighbouring blocks are often visited one after another, and a system call for each is slow.
std::span<const std::uintptr_t> ProgramMemory::read_from_copy(AddressRange range) {
    const AddressRange page = range.widened_to(std::uintptr_t{1} << page_bits_);
    Vector<std::uintptr_t>& copy = last_pages_copy_;
    if (page.size() >> page_bits_ != 1) {
        return {};
    }
    if (std::exchange(last_page_, page.begin) != page.begin) {
        copy.clear();
    } else if (copy.empty()) {
        std::uintptr_t* words = copy.spare(page.size() / word_bytes);
        if (read_memory(page.begin, {reinterpret_cast<std::uint8_t*>(words), page.size()}) ==
            page.size()) {
            copy.commit(words + page.size() / word_bytes);
        }
    }
    return copy.empty()
               ? std::span<const std::uintptr_t>()
               : copy.slice((range.begin - page.begin) / word_bytes, range.size() / word_bytes);
}

bool ProgramMemory::skip_to_readable(AddressRange& range) {
    while (!range.empty()) {
        const std::uintptr_t page = range.begin >> page_bits_;
        const std::uint64_t wanted = group_of(page).wanted >> page % group_pages;
        if ((wanted & 1) != 0) {
            return true;
        }
        const std::uintptr_t skipped = wanted != 0
                                           ? static_cast<std::uintptr_t>(std::countr_zero(wanted))
                                           : group_pages - page % group_pages;
        range.begin = std::min(range.end, (page + skipped) << page_bits_);
    }
    return false;
}

std::span<const std::uintptr_t> ProgramMemory::read_next(AddressRange& range) {
    while (skip_to_readable(range)) {
        const std::uintptr_t page = range.begin >> page_bits_;
        const std::uint64_t wanted = group_of(page).wanted >> page % group_pages;
        const auto after = [&](auto pages) {
            return std::min(range.end, (page + static_cast<std::uintptr_t>(pages)) << page_bits_);
        };
        const std::size_t bytes = after(std::countr_one(wanted)) - range.begin;
        if (const auto copied = read_from_copy({range.begin, range.begin + bytes});
            !copied.empty()) {
            return copied;
        }
        std::uintptr_t* words = buffer_.spare(bytes / word_bytes);
        if (const std::size_t read =
                read_memory(range.begin, {reinterpret_cast<std::uint8_t*>(words), bytes});
            read >= word_bytes) {
            return {words, read / word_bytes};
        }
        unread_bytes_ += static_cast<std::int64_t>(after(1) - range.begin);
        range.begin = after(1);
    }
    return {};
}

std::uintptr_t ProgramMemory::word_at(std::uintptr_t address) {
    const std::uintptr_t page = address >> page_bits_;
    const Group group = group_of(page);
    if ((group.wanted >> page % group_pages & 1) == 0 || address % word_bytes != 0) {
        return 0;
    }
    if ((group.directly_readable >> page % group_pages & 1) != 0) {
        return *reinterpret_cast<const std::uintptr_t*>(address);
    }
    if (const auto copied = read_from_copy({address, address + word_bytes}); !copied.empty()) {
        return copied[0];
    }
    std::uintptr_t word = 0;
    read_memory(address, {reinterpret_cast<std::uint8_t*>(&word), sizeof word});
    return word;
}

}  // namespace heapscope::inspect
