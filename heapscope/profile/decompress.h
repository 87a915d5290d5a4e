#pragma once

#include <array>

#include "heapscope/profile/source.h"

namespace heapscope::profile {

/// The suffixes that a file may have gained by compression.
inline constexpr std::array compression_suffixes{"", ".gz", ".bz2", ".xz", ".zst"};

bool is_compressed(std::string_view first_bytes);

/// Undoes gzip, bzip2, xz or zstd, which it knows by the first bytes, and passes anything else
/// through.
std::unique_ptr<Source> decompressed(std::unique_ptr<Source> source, const std::string& path);

}  // namespace heapscope::profile
