// The recorder's memory, clocks and view of the process.
#include <array>

#include "heapscope/base/text.h"
#include "heapscope/base/units.h"
#include "heapscope/recorder/host.h"
#include "heapscope/tool/core.h"
#include "heapscope/tool/ir/instruction_count.h"
#include "heapscope/tool/session.h"

namespace heapscope::host {
namespace {

std::uint64_t clock_us(vki_clockid_t clock) {
    vki_timespec now{};
    VG_(clock_gettime)(&now, clock);
    return static_cast<std::uint64_t>(now.tv_sec) * 1'000'000 +
           static_cast<std::uint64_t>(now.tv_nsec) / 1000;
}

/// Kept open, as that is faster and still works after a `chroot`.
int statm_file() {
    static int file = -1;
    static std::uint64_t opened_by = 0;
    if (const std::uint64_t pid = process_id(); pid != opened_by) {
        if (file >= 0) {
            close_file(file);
        }
        file = open_file("/proc/self/statm", OpenMode::read);
        opened_by = pid;
    }
    return file;
}

std::optional<std::uint64_t> valgrind_mapped_bytes() {
    static std::array<Addr, 4096> starts;
    const Int count = VG_(am_get_segment_starts)(SkAnonV | SkFileV, starts.data(), starts.size());
    if (count < 0) {
        return std::nullopt;
    }
    std::uint64_t bytes = 0;
    for (const Addr start : std::span(starts).first(static_cast<std::size_t>(count))) {
        bytes += VG_(am_find_nsegment)(start)->end + 1 - start;
    }
    return bytes;
}

}  // namespace

void* resize_memory(void* memory, std::size_t bytes) {
    return VG_(realloc)("heapscope", memory, bytes);
}

void free_memory(void* memory) {
    VG_(free)(memory);
}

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
#if defined(VGO_linux)
    VG_(prctl)(VKI_PR_GET_NAME, reinterpret_cast<Addr>(name.data()), 0, 0, 0);
#endif
    // A thread that the program has not named has the tool's name.
    const std::string_view given = name.data();
    return {static_cast<std::uint64_t>(VG_(gettid)()),
            TextBuffer::of(given.starts_with("heapscope-") ? "" : given)};
}

const char* environment_variable(const char* name) {
    return VG_(getenv)(name);
}

std::optional<MemoryUse> memory_use() {
    std::array<std::uint8_t, 128> bytes{};
    const std::int64_t length = std::max<std::int64_t>(read_file(statm_file(), bytes, 0), 0);
    std::string_view fields(reinterpret_cast<const char*>(bytes.data()),
                            static_cast<std::size_t>(length));
    const auto mapped_pages = parse_count(take_until(fields, ' '));
    const auto resident_pages = parse_count(take_until(fields, ' '));
    const auto valgrind_bytes = valgrind_mapped_bytes();
    if (!mapped_pages || !resident_pages || !valgrind_bytes) {
        return std::nullopt;
    }
    return MemoryUse{*resident_pages * VKI_PAGE_SIZE, *mapped_pages * VKI_PAGE_SIZE,
                     *valgrind_bytes};
}

bool is_readable(std::uintptr_t address) {
    return VG_(am_is_valid_for_client)(address, 1, VKI_PROT_READ) != 0;
}

void release_free_heap() {
    tool::the_heap->release_free_memory();
}

void print_line(std::string_view line) {
    VG_(printf)("%s\n", TextBuffer::of(line).c_str());
}

}  // namespace heapscope::host
