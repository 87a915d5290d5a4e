// Finds out which process a file describes, and which files describe the same process.
#pragma once

#include <sys/stat.h>

#include <set>

#include "heapscope/profile/inputs.h"

namespace heapscope::profile {

/// Reads the beginning of a file, or all of a pipe. Throws `Error`.
Input identify(const std::string& path, const struct stat& status);

std::int64_t written_unix_us(const struct stat& status);

/// Returns a key that is equal for all names of one file, or an empty one if the file is missing.
std::string file_identity(const std::string& path);

/// Returns the `file_identity` of each Massif file that was written along with one of these
/// profiles. It looks both where the file was written and beside the profile, since the two may
/// have been moved.
std::set<std::string> massif_files_of(const std::vector<Input>& inputs);

/// Keeps one file for each process, and prefers a profile to its Massif file.
void drop_repeats(std::vector<Input>& inputs);

}  // namespace heapscope::profile
