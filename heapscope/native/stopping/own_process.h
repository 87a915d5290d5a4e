#pragma once

#include <cstring>

#include "heapscope/native/stopping/system_calls.h"
#include "heapscope/recorder/host.h"

namespace heapscope::native {

class OwnProcess final : public CallOwner {
public:
    bool read(std::uintptr_t address, void* into, std::size_t bytes) const override {
        if (!host::is_readable(address) || !host::is_readable(address + bytes - 1)) {
            return false;
        }
        std::memcpy(into, reinterpret_cast<const void*>(address), bytes);
        return true;
    }

    int descriptor(std::uintptr_t number) const override { return static_cast<int>(number); }
};

}  // namespace heapscope::native
