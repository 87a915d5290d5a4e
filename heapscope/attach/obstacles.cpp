#include "heapscope/attach/obstacles.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <fmt/format.h>
#include <gnu/libc-version.h>
#include <linux/kcmp.h>
#include <sys/fsuid.h>
#include <sys/syscall.h>

#include <filesystem>
#include <fstream>
#include <sstream>

#include "heapscope/base/text.h"
#include "heapscope/base/units.h"
#include "heapscope/control/targets.h"

namespace heapscope::attach {
namespace {

void refuse_if(bool condition, const std::string& cause) {
    if (condition) {
        throw std::runtime_error(cause);
    }
}

bool is_of_this_machine(const Target& target) {
    Elf64_Ehdr header{};
    std::ifstream executable(target.path("exe"), std::ios::binary);
    return !executable.read(reinterpret_cast<char*>(&header), sizeof header) ||
           (header.e_ident[EI_CLASS] == ELFCLASS64 && header.e_machine == EM_X86_64);
}

/// Only root can switch to another user here, but only root can attach to another user's process.
bool can_read_as(const control::Process& process, const std::string& path) {
    const auto own_group = static_cast<gid_t>(setfsgid(process.group));
    const auto own_user = static_cast<uid_t>(setfsuid(process.user));
    const control::Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
    setfsuid(own_user);
    setfsgid(own_group);
    return file.is_open();
}

/// Such as `2.36`, from the banner that glibc prints when it is run.
std::string_view glibc_version_in(std::string_view library) {
    constexpr std::string_view before = " release version ";
    const std::string_view rest = without_first(library, library.find(before));
    const std::string_view version = without_first(rest, before.size());
    return first_chars(version, version.find_first_not_of("0123456789", version.find('.') + 1));
}

/// The reader of symbols loads the system's C library a second time, with the process's loader.
void check_glibc_version(const Target& target, const ProcessImage& image) {
    Dl_info own{};
    dladdr(gnu_get_libc_version(), &own);
    std::ostringstream installed;
    installed << std::ifstream(target.path("root") + own.dli_fname, std::ios::binary).rdbuf();
    const std::string_view theirs = glibc_version_in(image.c_library_bytes());
    const std::string systems(glibc_version_in(installed.view()));
    refuse_if(!systems.empty() && theirs != systems,
              fmt::format("it runs with glibc {}, but the system's is {}, and the two cannot be "
                          "mixed. If that was an upgrade, restart it",
                          theirs, systems));
}

/// Before Linux 5.9 there is no count, and the mode only tells that there is at least one filter.
std::uint64_t seccomp_filters_in(const std::string& status) {
    return parse_count(proc_field(status, "Seccomp_filters"))
        .value_or(proc_field(status, "Seccomp") == "2" ? 1 : 0);
}

/// The soft limit in a line of `limits`; the most that there can be if it is unlimited.
std::uint64_t limit_on(const Target& target, std::string_view name) {
    std::ifstream limits(target.path("limits"));
    for (std::string line; std::getline(limits, line);) {
        if (std::string_view rest = line; consume(rest, name)) {
            rest = without_first(rest, rest.find_first_not_of(' '));
            return parse_count(take_until(rest, ' ')).value_or(UINT64_MAX);
        }
    }
    return UINT64_MAX;
}

/// The profiler must not use up the program's last descriptors or address space.
void check_limits(const Target& target) {
    constexpr std::uint64_t spare_descriptors = 32;
    constexpr std::uint64_t spare_mib = 512;
    std::error_code unreadable;
    const auto open = static_cast<std::uint64_t>(
        std::distance(std::filesystem::directory_iterator(target.path("fd"), unreadable), {}));
    refuse_if(open + spare_descriptors > limit_on(target, "Max open files"),
              fmt::format("it has fewer than {} descriptors to spare. Raise its limit, as with "
                          "`prlimit --pid {} --nofile=N`",
                          spare_descriptors, target.pid()));
    std::uint64_t mapped = 0;
    for (const Mapping& mapping : target.mappings()) {
        mapped += mapping.range.size();
    }
    refuse_if(mapped + (spare_mib << 20) > limit_on(target, "Max address space"),
              fmt::format("it has less than {} MiB of address space to spare. Raise its limit, as "
                          "with `prlimit --pid {} --as=unlimited`",
                          spare_mib, target.pid()));
}

}  // namespace

void check_process(const Target& target, const std::string& library) {
    const control::Process& process = target.process();
    const std::string status = target.path("status");
    refuse_if(!target.try_lock(), "another `heapscope attach` is at work on it");
    refuse_if(control::is_profiled(process),
              fmt::format("it is profiled already; see `heapscope ctl {} stats`", process.pid));
    refuse_if(process.stopped, "it is stopped. Send it SIGCONT first");
    if (proc_field(status, "TracerPid") != "0") {
        throw std::runtime_error(why_untraceable(process));
    }
    if (syscall(SYS_kcmp, process.pid, process.parent, KCMP_VM, 0, 0) == 0) {
        throw TargetChanged("it shares its parent's memory, as after vfork");
    }
    refuse_if(!is_of_this_machine(target), "it is not a 64-bit program of this machine's kind");
    refuse_if(proc_field(status, "x86_Thread_features").find("shstk") != std::string::npos,
              "it uses a shadow stack, which lets nobody else make a call in it");
    refuse_if(!control::is_same_file(library, target.path("root") + library),
              fmt::format("it cannot see {}, as in a container or after chroot. Install heapscope "
                          "there, and attach from inside",
                          library));
    for (const std::string kind : {"pid", "net"}) {
        refuse_if(!control::is_same_file("/proc/self/ns/" + kind, target.path("ns/" + kind)),
                  fmt::format("it is in another {} namespace, as in a container, where `ctl` "
                              "cannot reach it. Attach from inside, as with `nsenter -a -t {}`",
                              kind, process.pid));
    }
    refuse_if(!can_read_as(process, library),
              fmt::format("its user may not read {}. Install heapscope where all can", library));
    check_limits(target);
}

// Filters that this command also has come from a container, and those refuse a call without
// killing.
void check_seccomp(const Target& target) {
    const std::string status = target.path("status");
    refuse_if(proc_field(status, "Seccomp") == "1" ||
                  seccomp_filters_in(status) > seccomp_filters_in("/proc/self/status"),
              "it has a seccomp filter, which may kill it for a system call that heapscope makes. "
              "If the filter allows threads, files and Unix sockets, pass --despite-seccomp");
}

void check_libraries(const Target& target, const ProcessImage& image) {
    if (image.c_library_bytes().empty()) {
        if (image.has_glibc_loader()) {
            throw TargetChanged("it has not loaded the C library");
        }
        // The kernel has not finished the `exec` yet.
        if (target.auxiliary_value(AT_ENTRY) == 0) {
            throw TargetChanged("it is starting");
        }
        refuse_if(target.auxiliary_value(AT_BASE) == 0,
                  "it is statically linked, so no library can be loaded into it. Link it "
                  "dynamically, or use `heapscope run --pages-as-heap=yes`");
        throw std::runtime_error("it uses another C library than glibc, such as musl");
    }
    check_glibc_version(target, image);
    if (image.sanitizer() != nullptr) {
        throw std::runtime_error(
            fmt::format("it runs under {}. Profile a build without it", image.sanitizer()));
    }
    refuse_if(image.executable_has_malloc(),
              "its executable defines malloc, whose calls cannot be seen from outside. Link the "
              "allocator dynamically, or use `heapscope run`");
    refuse_if(image.c_function("dlopen") == 0 || image.c_function("pthread_create") == 0,
              "its glibc is older than 2.34, and it is not linked with both libdl and libpthread");
}

}  // namespace heapscope::attach
