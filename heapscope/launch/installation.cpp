#include "heapscope/launch/installation.h"

#include "config.h"

#include <unistd.h>

#include <array>
#include <climits>
#include <cstdlib>
#include <stdexcept>

#include "heapscope/base/text.h"

namespace heapscope::launch {
namespace {

std::string resolved(const std::string& path) {
    std::array<char, PATH_MAX> buffer{};
    return realpath(path.c_str(), buffer.data()) != nullptr ? buffer.data() : path;
}

bool is_executable(const std::string& path) {
    return access(path.c_str(), X_OK) == 0;
}

std::string own_path() {
#ifdef HAVE_LINUX
    return resolved("/proc/self/exe");
#else
    return resolved(command_name);
#endif
}

}  // namespace

std::string tool_folder() {
    const std::string beside =
        resolved(std::string(folder_of(own_path())) + "../libexec/heapscope");
    for (const std::string& folder : {beside, std::string(HS_TOOL_FOLDER)}) {
        if (is_executable(folder + "/heapscope-" HS_VALGRIND_PLATFORM)) {
            return folder;
        }
    }
    throw std::runtime_error("the Valgrind tool is in neither " + beside +
                             " nor " HS_TOOL_FOLDER ": run make, or make install");
}

std::string valgrind_path() {
    if (!is_executable(HS_VALGRIND)) {
        throw std::runtime_error("the Valgrind that heapscope was built against, " HS_VALGRIND
                                 ", is gone: install it again, or rebuild heapscope");
    }
    // Debian's valgrind is a script that changes the program's environment and then runs this.
    return is_executable(HS_VALGRIND ".bin") ? HS_VALGRIND ".bin" : HS_VALGRIND;
}

std::string vgdb_path() {
    return std::string(folder_of(HS_VALGRIND)) + "vgdb";
}

}  // namespace heapscope::launch
