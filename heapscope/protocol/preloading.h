// Whether a program will take the preloaded library. Nothing here allocates, takes a lock or calls
// a function that a program may replace, so it can run between `vfork` and `exec`.
#pragma once

#include <array>
#include <climits>
#include <string_view>

namespace heapscope::protocol {

using PathBuffer = std::array<char, PATH_MAX>;

/// Either part may be empty. Returns false if the result is too long.
bool join_path(PathBuffer& path, std::string_view folder, std::string_view name);

bool is_executable_file(const char* path);

/// The file that `execvp` would start.
bool find_program(std::string_view name, PathBuffer& path);

/// What keeps the library out of a program. `fact` follows the program's name in a sentence.
struct Obstacle {
    const char* fact;
    const char* remedy;
};

/// Returns null if no obstacle is known. If `path` names a script, it is replaced with the path of
/// the interpreter.
const Obstacle* obstacle_to_preloading(PathBuffer& path);

}  // namespace heapscope::protocol
