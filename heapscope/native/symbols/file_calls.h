// The descriptors of this library's namespace lie among the program's. So `open` is replaced, in
// this namespace alone, by a function that keeps them out of its way.
#pragma once

#include "heapscope/native/symbol_reader.h"

namespace heapscope::native {

void open_files_with(OpenFile* open_file);

}  // namespace heapscope::native
