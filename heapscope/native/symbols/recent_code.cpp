#include "heapscope/native/symbols/recent_code.h"

#include <sys/mman.h>
#include <sys/uio.h>

#include <set>

#include "heapscope/base/text.h"
#include "heapscope/native/symbols/address_space.h"
#include "heapscope/native/system.h"

namespace heapscope::native {
namespace {

constexpr std::size_t searched_bytes_of_a_stack = 128 << 10;
constexpr std::size_t most_stacks = 64;

/// The C library puts a small guard below each thread's stack.
std::vector<AddressRange> find_stacks() {
    constexpr std::size_t largest_guard = 64 << 10;
    std::vector<AddressRange> stacks;
    AddressRange guard;
    for (const Mapping& mapping : read_mappings()) {
        if (mapping.path == "[stack]" ||
            (mapping.path.empty() && mapping.has('w') && mapping.range.begin == guard.end)) {
            stacks.push_back(mapping.range);
        }
        const bool is_guard =
            mapping.permissions == "---p" && mapping.range.size() <= largest_guard;
        guard = is_guard ? mapping.range : AddressRange{};
    }
    // The main thread's is the highest.
    std::ranges::reverse(stacks);
    stacks.resize(std::min(stacks.size(), most_stacks));
    return stacks;
}

/// Empty unless the page is resident. Its thread may end at any time, so the kernel copies it.
std::vector<std::uintptr_t> words_of_page(std::uintptr_t page, std::size_t page_bytes) {
    std::vector<std::uintptr_t> words(page_bytes / sizeof page);
    const iovec to{words.data(), page_bytes};
    const iovec from{reinterpret_cast<void*>(page), page_bytes};
    unsigned char state = 0;
    if (mincore(from.iov_base, page_bytes, &state) != 0 || (state & 1) == 0 ||
        system_call(SYS_process_vm_readv, system_call(SYS_gettid), &to, 1, &from, 1, 0) < 0) {
        words.clear();
    }
    return words;
}

}  // namespace

std::vector<std::uintptr_t> find_recent_code(CodeMap& code) {
    const auto page_bytes = static_cast<std::size_t>(getpagesize());
    std::vector<std::uintptr_t> found;
    std::set<std::uintptr_t> seen;
    code.refresh();
    for (const AddressRange stack : find_stacks()) {
        const std::uintptr_t lowest = stack.end - std::min(stack.size(), searched_bytes_of_a_stack);
        for (std::uintptr_t end = stack.end; end > lowest; end -= page_bytes) {
            for (const std::uintptr_t word : words_of_page(end - page_bytes, page_bytes)) {
                LoadedCode* object = code.find_known(word);
                if (object != nullptr && object->layout().dlpi_phnum != 0 &&
                    !base_name(object->mapping().path).starts_with("libheapscope-") &&
                    seen.insert(word).second) {
                    found.push_back(word);
                }
            }
        }
    }
    return found;
}

}  // namespace heapscope::native
