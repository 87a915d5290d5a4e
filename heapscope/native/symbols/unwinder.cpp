// libunwind, kept from the loader's lock and from the program's descriptors. This library comes
// first in its namespace, so its definitions replace the C library's there and nowhere else.
#include "heapscope/native/symbols/unwinder.h"

#include <cstring>

#include "heapscope/base/return_address.h"
#include "heapscope/native/system.h"

namespace heapscope::native {
namespace {

/// The one object that libunwind can be asking about.
LoadedCode* code_of_frame = nullptr;
ReadablePages readable;

int read_word(unw_addr_space_t /*space*/, unw_word_t address, unw_word_t* value, int write,
              void* /*argument*/) {
    if (write != 0 || !readable.contains(address) ||
        !readable.contains(address + sizeof *value - 1)) {
        return -UNW_EINVAL;
    }
    std::memcpy(value, reinterpret_cast<const void*>(address), sizeof *value);
    return 0;
}

}  // namespace

HS_REPLACE(int, dl_iterate_phdr,
           (int (*visit)(dl_phdr_info*, std::size_t, void*), void* argument)) {
    if (code_of_frame == nullptr) {
        return 0;
    }
    dl_phdr_info info = code_of_frame->layout();
    return visit(&info, sizeof info, argument);
}

/// libunwind would test addresses by writing to a pipe, whose numbers the program may reuse.
HS_REPLACE(int, pipe2, (int* /*ends*/, int /*flags*/)) {
    errno = EMFILE;
    return -1;
}

void start_unwinder() {
    unw_get_accessors(unw_local_addr_space)->access_mem = read_word;
}

std::vector<std::uintptr_t> unwind_context(unw_context_t& context, CodeMap& code,
                                           std::uintptr_t first, std::size_t most) {
    constexpr int most_own_frames = 32;
    std::vector<std::uintptr_t> addresses{first};
    readable = {};
    unw_cursor_t cursor;
    unw_word_t address = 0;
    bool has_passed_first = false;
    int own_frames = 0;
    for (bool more = unw_init_local(&cursor, &context) == 0;
         more && addresses.size() < most &&
         own_frames<most_own_frames; more = unw_step(&cursor)> 0) {
        unw_get_reg(&cursor, UNW_REG_IP, &address);
        address = without_signature(address);
        code_of_frame = address > 1 ? code.find(address - 1) : nullptr;
        if (code_of_frame == nullptr) {
            break;
        }
        if (has_passed_first) {
            addresses.push_back(address);
        } else {
            has_passed_first = address == first;
            ++own_frames;
        }
    }
    code_of_frame = nullptr;
    return addresses;
}

void forget_unwinding_rules() {
    unw_flush_cache(unw_local_addr_space, 0, 0);
}

}  // namespace heapscope::native
