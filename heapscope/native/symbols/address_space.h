// A process's mappings, as the kernel lists them.
#pragma once

#include <string>
#include <string_view>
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

/// Returns the mappings in ascending order, or none if `/proc` is out of reach, as after a chroot.
/// The default is the calling thread's file, since `/proc/self/maps` is empty once the main thread
/// has ended.
std::vector<Mapping> read_mappings();
/// The same for the text of any process's `maps`.
std::vector<Mapping> parse_mappings(std::string_view text);

}  // namespace heapscope::native
