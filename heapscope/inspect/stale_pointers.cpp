#include "heapscope/inspect/stale_pointers.h"

#include "heapscope/inspect/pages_in_memory.h"

namespace heapscope::inspect {
namespace {

using Word [[gnu::may_alias]] = std::uintptr_t;

/// Zeros are not overwritten, so that an untouched page stays the kernel's zero page. Words too
/// large for an address are kept, because an allocator may fill new blocks with a pattern.
void clear_words(AddressRange range) {
    const AddressRange words = range.whole_words();
    for (std::uintptr_t address = words.begin; address < words.end; address += word_bytes) {
        if (Word& word = *reinterpret_cast<Word*>(address); word != 0 && word <= highest_address) {
            word = 0;
        }
    }
}

}  // namespace

void clear_stale_pointers(AddressRange range) {
    // Reading this much costs less than asking the kernel about it.
    if (constexpr std::uintptr_t few_bytes = 16 << 10; range.size() <= few_bytes) {
        clear_words(range);
    } else {
        for_each_page_in_memory(range, [=](AddressRange page) { clear_words(page.within(range)); });
    }
}

}  // namespace heapscope::inspect
