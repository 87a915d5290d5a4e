// What the core knows of the code at an address.
#pragma once

#include "heapscope/base/text_buffer.h"
#include "heapscope/tool/valgrind.h"

namespace heapscope::tool {

struct LoadedObject {
    std::string_view path;
    /// What the loader has added to the addresses in the file; 0 if there is no such file.
    Addr bias = 0;
    /// Whether the core has read it as an object file.
    bool is_read = true;
};

LoadedObject object_at(Addr address);

/// The function with this symbol in the object that has code at `neighbour`, or else 0.
Addr find_function(Addr neighbour, std::string_view symbol);

/// The name of a function whose symbol ends in `.llvm.` and a number, which keeps the core from
/// demangling it as Rust. Empty for any other.
TextBuffer rust_name_at(Addr address);

}  // namespace heapscope::tool
