#include "heapscope/attach/attach.h"

#include "heapscope/attach/injection.h"
#include "heapscope/attach/library_link.h"
#include "heapscope/attach/obstacles.h"
#include "heapscope/attach/stub.h"
#include "heapscope/base/text.h"
#include "heapscope/control/request.h"
#include "heapscope/launch/native.h"
#include "heapscope/protocol/native.h"

namespace heapscope::attach {
namespace {

using Clock = control::Deadline::clock;

/// A process keeps the library that it has, even one of another installation.
std::string library_for(const Target& target) {
    for (const Mapping& mapping : target.mappings()) {
        if (const std::size_t at = mapping.path.find(protocol::library_name);
            at != std::string::npos) {
            return mapping.path.substr(0, at + protocol::library_name.size());
        }
    }
    return launch::native_library();
}

std::string program_of(pid_t pid) {
    const std::vector<std::string> arguments = control::arguments_of(pid);
    const std::string executable = control::executable_of(pid);
    return arguments.empty() || protocol::is_title(arguments[0], executable) ? executable
                                                                             : arguments[0];
}

void wait_for_library(const Target& target, LibraryLink& link, control::Deadline deadline) {
    while (!link.accept_from(target.pid())) {
        const std::optional<Stub> stub = Stub::find(target);
        if (!stub) {
            throw TargetChanged();
        }
        if (const std::string error = stub->loading_error(); !error.empty()) {
            throw std::runtime_error(error);
        }
        if (Clock::now() >= deadline) {
            throw std::runtime_error(
                "its loader stayed busy, or it is out of descriptors. It is not profiled");
        }
    }
}

std::string try_attach(const control::Process& process, const Request& request) {
    const std::vector<std::string_view> words(request.options.begin(), request.options.end());
    protocol::Settings settings;
    TextBuffer list;
    if (!parse_settings(words, settings, list)) {
        throw std::runtime_error(list.c_str());
    }
    for (const std::string_view word : words) {
        protocol::append_word(list, word);
    }
    if (list.view().size() >= protocol::largest_attach_packet) {
        throw std::runtime_error("the options are too long");
    }
    // This leaves an unwanted process untouched. The library checks again with the name that the
    // profile will have, which for a script is not its interpreter's.
    if (!is_selected(settings.options, program_of(process.pid))) {
        throw control::LeftOut("--only-process leaves it out");
    }

    const Target target(process);
    const std::string library = library_for(target);
    check_process(target, library);
    if (!request.despite_seccomp) {
        check_seccomp(target);
    }
    const ProcessImage image(target);
    check_libraries(target, image);

    LibraryLink link;
    const std::string remarks = inject(target, image, library, link.address());
    wait_for_library(target, link, Clock::now() + request.timeout);
    std::string profile = link.begin_session(list.view(), FileBroker(settings.options),
                                             request.show, Clock::now() + request.timeout);
    for (std::string_view rest = remarks; !rest.empty();) {
        request.show(take_until(rest, '\n'));
    }
    return profile;
}

}  // namespace

std::string attach_to(pid_t pid, const Request& request) {
    const control::Deadline deadline = Clock::now() + control::longest_start_up;
    for (;; usleep(control::short_pause_microseconds)) {
        const std::optional<control::Process> process = control::read_process(pid);
        try {
            if (process) {
                return try_attach(*process, request);
            }
        } catch (const TargetChanged&) {
            if (Clock::now() >= deadline) {
                throw;
            }
            continue;
        } catch (const std::runtime_error&) {
            if (control::read_process(pid)) {
                throw;
            }
        }
        throw control::LeftOut("it has ended");
    }
}

}  // namespace heapscope::attach
