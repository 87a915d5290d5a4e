#include "heapscope/launch/native.h"

#include <unistd.h>

#include "heapscope/launch/installation.h"
#include "heapscope/protocol/native.h"
#include "heapscope/protocol/preloading.h"

namespace heapscope::launch {
namespace {

constexpr int exit_not_executable = 126;
constexpr int exit_not_found = 127;

void check_that_it_preloads(const std::string& name) {
    protocol::PathBuffer path;
    if (!protocol::find_program(name, path)) {
        if (name.find('/') == std::string::npos) {
            throw CannotExecute(name + ": command not found", exit_not_found);
        }
        throw access(name.c_str(), F_OK) == 0
            ? CannotExecute(name + ": not an executable file", exit_not_executable)
            : CannotExecute(name + ": No such file or directory", exit_not_found);
    }
    if (const protocol::Obstacle* obstacle = protocol::obstacle_to_preloading(path)) {
        throw std::runtime_error(std::string(path.data()) + ' ' + obstacle->fact + ". " +
                                 obstacle->remedy);
    }
}

void prepend(const char* variable, std::string list) {
    if (const char* others = std::getenv(variable)) {
        list += std::string(":") + others;
    }
    setenv(variable, list.c_str(), 1);
}

}  // namespace

std::string native_library() {
    std::string path = tool_folder() + '/' + std::string(protocol::library_name);
    if (access(path.c_str(), R_OK) != 0) {
        throw std::runtime_error(path + " is missing: run make, or make install");
    }
    return path;
}

void prepare_native_run(const std::vector<std::string>& options, const std::string& program) {
    const std::vector<std::string_view> words(options.begin(), options.end());
    protocol::Settings settings;
    if (TextBuffer cause; !parse_settings(words, settings, cause)) {
        throw std::runtime_error(cause.c_str());
    }
    const std::string library = native_library();
    if (library.find_first_of(": ") != std::string::npos) {
        throw std::runtime_error("LD_PRELOAD cannot hold the space or colon in " + library +
                                 ". Install heapscope elsewhere, or leave out --native");
    }
    check_that_it_preloads(program);

    TextBuffer list;
    for (const std::string_view word : words) {
        protocol::append_word(list, word);
    }
    setenv(protocol::options_variable, list.c_str(), 1);
    // First, so that it wraps an allocator that the user preloads, and the user's tunables win.
    prepend(protocol::preload_variable, library);
    prepend(protocol::tunables_variable, std::string(protocol::namespace_tunable));
}

}  // namespace heapscope::launch
