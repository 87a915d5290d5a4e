#pragma once

#include "heapscope/inspect/objects/elf_image.h"

namespace heapscope::inspect {

/// The separate debug file of the object at `path`, by its build id or its debug link.
ElfImage open_debug_file(const ElfImage& object, std::string_view path);

}  // namespace heapscope::inspect
