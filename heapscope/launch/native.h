// Starting a program with the preloaded library.
#pragma once

#include <stdexcept>
#include <string>
#include <vector>

namespace heapscope::launch {

/// The program cannot be started at all. The status is the one that a shell gives.
class CannotExecute : public std::runtime_error {
public:
    CannotExecute(const std::string& message, int exit_status)
        : std::runtime_error(message), status(exit_status) {}

    int status;
};

/// The library's path. Throws std::runtime_error if there is none.
std::string native_library();

/// Sets the variables that preload the library into `program`. Throws std::runtime_error if the
/// options need Valgrind, or the library would not get into the program.
void prepare_native_run(const std::vector<std::string>& options, const std::string& program);

}  // namespace heapscope::launch
