// Which process a file is of, and which files are of one process.
#pragma once

#include <sys/stat.h>

#include <set>

#include "heapscope/profile/inputs.h"

namespace heapscope::profile {

/// Reads the beginning of a file, or all of a pipe. Throws `Error`.
Input identify(const std::string& path, const struct stat& status);

std::int64_t written_unix_us(const struct stat& status);

/// The same for every name of one file; empty if there is no such file.
std::string file_identity(const std::string& path);

/// The identities of these profiles' Massif-format files, where they were written or were moved to
/// together with them.
std::set<std::string> massif_twins(const std::vector<Input>& inputs);

/// Keeps one file of each process, and its profile if that is there.
void drop_repeats(std::vector<Input>& inputs);

}  // namespace heapscope::profile
