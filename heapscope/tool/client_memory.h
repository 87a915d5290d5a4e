#pragma once

#include "heapscope/base/text_buffer.h"
#include "heapscope/tool/valgrind.h"

namespace heapscope::tool {

/// A copy of the program's string, as far as it is readable and up to `most` bytes.
inline TextBuffer read_client_text(Addr address, std::size_t most) {
    TextBuffer text;
    for (Addr next = address; next - address < most; ++next) {
        if (((next == address || next % VKI_PAGE_SIZE == 0) &&
             VG_(am_is_valid_for_client)(next, 1, VKI_PROT_READ) == 0) ||
            *reinterpret_cast<const char*>(next) == '\0') {
            break;
        }
        text << *reinterpret_cast<const char*>(next);
    }
    return text;
}

}  // namespace heapscope::tool
