#include "heapscope/tool/exec.h"

#include "heapscope/recorder/advice.h"
#include "heapscope/tool/client_memory.h"
#include "heapscope/tool/core.h"
#include "heapscope/tool/no_allocations.h"
#include "heapscope/tool/session.h"

namespace heapscope::tool {

/// As much of an ELF header as tells the word size and the processor.
using Header = std::array<std::uint8_t, 20>;

/// The linker puts this name on the tool's own header.
extern const Header own_header __asm__("__ehdr_start");

namespace {

bool finished = false;
bool stopped_tracing = false;

bool is_for_another_platform(const char* path) {
    Header header{};
    if (const int file = host::open_file(path, host::OpenMode::read); file >= 0) {
        host::read_file(file, header, 0);
        host::close_file(file);
    }
    const auto platform = [](const Header& of) { return std::array{of[4], of[18], of[19]}; };
    return VG_(memcmp)(header.data(), "\177ELF", 4) == 0 &&
           platform(header) != platform(own_header);
}

/// Valgrind would fail the call for a setuid program, and finds no tool for another platform.
const char* obstacle_to_tracing(const char* path) {
    Bool is_privileged = False;
    VG_(check_executable)(&is_privileged, path, False);
    if (is_privileged != 0) {
        return "is setuid, setgid or has capabilities";
    }
    return is_for_another_platform(path) ? "is for another platform" : nullptr;
}

void prepare_for_program(const char* path) {
    const char* obstacle = obstacle_to_tracing(path);
    const char* fact =
        obstacle != nullptr ? obstacle : recorder::obstacle_to_writing(*the_recorder);
    if (fact != nullptr && VG_(should_we_trace_this_child)(path, nullptr) != 0 &&
        recorder::is_wanted_child(*the_options, path)) {
        recorder::warn_of_unprofiled_child(*the_recorder, path, fact);
    }
    if (obstacle != nullptr) {
        stopped_tracing = std::exchange(VG_(clo_trace_children), Bool{False}) != 0;
    }
}

}  // namespace

// The core passes its arguments to the next Valgrind, so the program's environment stays as it is.
void hand_on_run() {
    if (the_recorder->identity().origin == recorder::Origin::root) {
        for (TextBuffer& option : the_recorder->identity().handed_on_options()) {
            const HChar* argument = VG_(strdup)("heapscope", option.c_str());
            VG_(addToXA)(VG_(args_for_valgrind), &argument);
        }
    }
}

void before_exec(UInt system_call, const UWord* arguments) {
    if (system_call == __NR_execve) {
        TextBuffer path = read_client_text(arguments[0], VKI_PATH_MAX);
        // A search of PATH tries many names that do not exist.
        const std::optional<host::FileStatus> status = host::file_status(path.c_str());
        if (!status) {
            return;
        }
        if (status->regular) {
            prepare_for_program(path.c_str());
        }
    }
    warn_if_static();
    the_recorder->finish(format::EndReason::exec);
    finished = true;
}

void after_failed_exec() {
    if (std::exchange(stopped_tracing, false)) {
        VG_(clo_trace_children) = True;
    }
    if (std::exchange(finished, false)) {
        the_recorder->resume();
    }
}

}  // namespace heapscope::tool
