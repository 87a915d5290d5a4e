// Where the programs that heapscope starts are.
#pragma once

#include <string>

namespace heapscope::launch {

/// The command as it was typed. `main` sets it.
inline const char* command_name = "heapscope";

/// The VALGRIND_LIB that holds the tool: beside this program, else where it was to be installed.
/// Throws std::runtime_error if it is in neither place.
std::string tool_folder();

/// The launcher and the vgdb of the Valgrind that the tool was built against.
std::string valgrind_path();
std::string vgdb_path();

}  // namespace heapscope::launch
