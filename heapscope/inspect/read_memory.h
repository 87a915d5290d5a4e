#pragma once

#include "heapscope/recorder/host.h"

namespace heapscope::inspect {

/// Copies the program's memory by way of the kernel, so that a bad address cannot crash it. Returns
/// how many bytes could be read.
std::size_t read_memory(std::uintptr_t address, std::span<std::uint8_t> into);

/// False if the process has no such way.
bool can_read_memory();

}  // namespace heapscope::inspect
