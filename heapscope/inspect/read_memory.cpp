#include "heapscope/inspect/read_memory.h"

#include <array>

#include "heapscope/recorder/proc_file.h"

namespace heapscope::inspect {
namespace {

template <typename Read>
bool works(Read read) {
    std::array<std::uint8_t, 1> byte{};
    return read(reinterpret_cast<std::uintptr_t>(&byte), byte) == byte.size();
}

}  // namespace

std::size_t read_memory(std::uintptr_t address, std::span<std::uint8_t> into) {
    const std::size_t bytes = host::read_memory(address, into);
    if (bytes != 0 || works(host::read_memory)) {
        return bytes;
    }
    // Emulators and some sandboxes lack the host's system call. This way is slower.
    recorder::ProcFile file("/proc/thread-self/mem");
    const std::int64_t result = file.read_at(address, into);
    file.close();
    return static_cast<std::size_t>(std::max<std::int64_t>(result, 0));
}

bool can_read_memory() {
    return works(read_memory);
}

}  // namespace heapscope::inspect
