// The process's mappings, as the kernel lists them.
#pragma once

#include <string>
#include <vector>

#include "heapscope/base/address_range.h"

namespace heapscope::native {

struct Mapping {
    AddressRange range;
    /// Such as `r-xp`.
    std::string permissions;
    std::uint64_t file_offset = 0;
    std::uint64_t inode = 0;
    std::string path;

    bool has(char permission) const { return permissions.find(permission) != std::string::npos; }
};

/// The lowest first. None if `/proc` is out of reach, as after a chroot.
std::vector<Mapping> read_mappings();

}  // namespace heapscope::native
