#pragma once

#include <string_view>

#include "heapscope/base/text_buffer.h"

namespace heapscope::recorder {

/// Prints a message for the user, wrapped, with `heapscope: ` in front of each line.
void print_message(std::string_view message);

/// What `strerror` would say; the tool has no C library.
TextBuffer error_text(int error);

}  // namespace heapscope::recorder
