// The clocks and the process information of `recorder/host.h`.
#include "heapscope/native/host/host_process.h"

#include <sys/prctl.h>
#include <sys/uio.h>
#include <sys/utsname.h>

#include "heapscope/base/text.h"
#include "heapscope/base/units.h"
#include "heapscope/native/attaching/command_link.h"
#include "heapscope/native/process/descriptors.h"
#include "heapscope/native/system.h"
#include "heapscope/protocol/native.h"
#include "heapscope/recorder/host.h"
#include "heapscope/recorder/proc_file.h"

namespace heapscope::native {
namespace {

using ThreadName = std::array<char, 17>;

constinit recorder::ProcFile stat_file("/proc/self/stat");
constinit std::optional<FileIdentity> initial_error_stream;
constinit ThreadName initial_name{};

std::uint64_t clock_us(clockid_t clock) {
    return clock_ns(clock) / 1000;
}

ThreadName thread_name() {
    ThreadName name{};
    system_call(SYS_prctl, PR_GET_NAME, name.data());
    return name;
}

}  // namespace

void note_initial_process(bool may_print) {
    initial_error_stream = may_print ? identity_of(STDERR_FILENO) : std::nullopt;
    initial_name = thread_name();
}

std::uint64_t coarse_monotonic_us() {
    return clock_us(CLOCK_MONOTONIC_COARSE);
}

std::optional<ThreadCensus> count_threads() {
    using recorder::StatField;
    TextBuffer text;
    stat_file.read_all(text);
    const std::string_view stat = text.view();
    const bool main_has_ended = stat_field(stat, StatField::state) == "Z";
    const std::optional<std::uint64_t> count =
        parse_count(stat_field(stat, StatField::thread_count));
    if (!count) {
        return std::nullopt;
    }
    return ThreadCensus{*count - (main_has_ended ? 1 : 0), main_has_ended};
}

void close_proc_files() {
    stat_file.close();
}

}  // namespace heapscope::native

namespace heapscope::host {

using native::system_call;

std::uint64_t monotonic_us() {
    return native::clock_us(CLOCK_MONOTONIC);
}

std::uint64_t processor_time_us() {
    return native::clock_us(CLOCK_PROCESS_CPUTIME_ID);
}

std::uint64_t unix_time_us() {
    return native::clock_us(CLOCK_REALTIME);
}

/// Native mode cannot count instructions, and refuses `--time-unit=i`.
std::uint64_t executed_instructions() {
    return 0;
}

std::uint64_t process_id() {
    return static_cast<std::uint64_t>(system_call(SYS_getpid));
}

std::uint64_t parent_process_id() {
    return static_cast<std::uint64_t>(system_call(SYS_getppid));
}

TextBuffer host_name() {
    utsname names{};
    system_call(SYS_uname, &names);
    return TextBuffer::of(static_cast<const char*>(names.nodename));
}

ThreadIdentity current_thread() {
    const native::ThreadName name = native::thread_name();
    return {static_cast<std::uint64_t>(system_call(SYS_gettid)),
            TextBuffer::of(name == native::initial_name ? "" : name.data())};
}

/// This avoids `getenv`, because a shell defines its own, which may not work this early.
const char* environment_variable(const char* name) {
    return protocol::value_in(environ, name);
}

std::size_t page_bytes() {
    return static_cast<std::size_t>(getpagesize());
}

bool is_readable(std::uintptr_t address) {
    return native::ReadablePages().contains(address);
}

std::size_t read_memory(std::uintptr_t address, std::span<std::uint8_t> into) {
    const iovec to{into.data(), into.size()};
    const iovec from{reinterpret_cast<void*>(address), into.size()};
    // The thread's id is used, because the process's id names the main thread, which may have
    // ended.
    const long bytes = native::system_call(SYS_process_vm_readv, native::system_call(SYS_gettid),
                                           &to, 1, &from, 1, 0);
    return static_cast<std::size_t>(std::max(bytes, 0L));
}

bool find_resident_pages(std::uintptr_t begin, std::span<std::uint8_t> flags) {
    return native::system_call(SYS_mincore, begin, flags.size() * page_bytes(), flags.data()) == 0;
}

/// Prints only while descriptor 2 is still the original standard error, since any other file there
/// is the program's. A duplicate of the descriptor would keep a daemon's pipe open. Little is lost,
/// because warnings also go into the profile.
void print_line(std::string_view line) {
    if (const native::CommandLink* link = native::CommandLink::current()) {
        link->send(protocol::AttachMessage::message, line);
    } else if (native::initial_error_stream &&
               native::identity_of(STDERR_FILENO) == native::initial_error_stream) {
        // The buffer is on the stack, because the message may be that memory has run out.
        std::array<char, 4096> text;
        line = first_chars(line, text.size() - 1);
        *std::ranges::copy(line, text.begin()).out = '\n';
        native::write_quietly(STDERR_FILENO, text.data(), line.size() + 1);
    }
}

}  // namespace heapscope::host
