// The recorder's clocks and view of the process.
#include <array>

#include "heapscope/recorder/host.h"
#include "heapscope/tool/core.h"
#include "heapscope/tool/ir/instruction_count.h"
#include "heapscope/tool/resting_threads.h"

namespace heapscope::host {
namespace {

std::uint64_t clock_us(vki_clockid_t clock) {
    vki_timespec now{};
    VG_(clock_gettime)(&now, clock);
    return static_cast<std::uint64_t>(now.tv_sec) * 1'000'000 +
           static_cast<std::uint64_t>(now.tv_nsec) / 1000;
}

}  // namespace

std::uint64_t monotonic_us() {
    return clock_us(VKI_CLOCK_MONOTONIC);
}

std::uint64_t processor_time_us() {
    return clock_us(VKI_CLOCK_PROCESS_CPUTIME_ID);
}

std::uint64_t unix_time_us() {
    return clock_us(VKI_CLOCK_REALTIME);
}

std::uint64_t executed_instructions() {
    return tool::executed_instructions();
}

std::uint64_t process_id() {
    return static_cast<std::uint64_t>(VG_(getpid)());
}

std::uint64_t parent_process_id() {
    return static_cast<std::uint64_t>(VG_(getppid)());
}

TextBuffer host_name() {
#if defined(VGO_linux)
    vki_new_utsname names{};
    tool::system_call(__NR_uname, &names);
    return TextBuffer::of(static_cast<const char*>(names.nodename));
#else
    std::array<Int, 2> kern_hostname{1, 10};
    std::array<char, 257> name{};
    SizeT room = name.size() - 1;
    VG_(sysctl)(kern_hostname.data(), kern_hostname.size(), name.data(), &room, nullptr, 0);
    return TextBuffer::of(name.data());
#endif
}

ThreadIdentity current_thread() {
    std::array<char, 17> name{};
#ifdef HAVE_LINUX
    VG_(prctl)(VKI_PR_GET_NAME, reinterpret_cast<Addr>(name.data()), 0, 0, 0);
#endif
    return {static_cast<std::uint64_t>(VG_(gettid)()),
            TextBuffer::of(tool::name_given_by_program(name.data()))};
}

const char* environment_variable(const char* name) {
    return VG_(getenv)(name);
}

void print_line(std::string_view line) {
    VG_(printf)("%s\n", TextBuffer::of(line).c_str());
}

}  // namespace heapscope::host
