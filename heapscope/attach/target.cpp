#include "heapscope/attach/target.h"

#include <elf.h>
#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include <fstream>
#include <utility>

#include "heapscope/base/text.h"
#include "heapscope/base/units.h"
#include "heapscope/recorder/proc_file.h"

namespace heapscope::attach {
namespace {

// Older headers lack these.
constexpr long pidfd_open_number = 434;
constexpr long pidfd_getfd_number = 438;

int yama_scope() {
    int scope = 0;
    std::ifstream("/proc/sys/kernel/yama/ptrace_scope") >> scope;
    return scope;
}

std::string_view trimmed(std::string_view text) {
    text = without_first(text, text.find_first_not_of(" \t"));
    return first_chars(text, text.find_last_not_of(" \t") + 1);
}

}  // namespace

std::string proc_field(const std::string& path, std::string_view key) {
    std::ifstream file(path);
    for (std::string line; std::getline(file, line);) {
        if (std::string_view value = line; trimmed(take_until(value, ':')) == key) {
            return std::string(trimmed(value));
        }
    }
    return {};
}

std::string why_untraceable(const control::Process& process) {
    const std::string status = control::proc_path(process.pid, "status");
    const auto tracer = parse_count(proc_field(status, "TracerPid")).value_or(0);
    if (tracer != 0) {
        return fmt::format("process {} traces it, as a debugger does. End that first", tracer);
    }
    const bool is_root = geteuid() == 0;
    if (!is_root && (process.user != geteuid() || process.has_other_user)) {
        return "it belongs to another user. Attach as that user, or as root";
    }
    if (struct stat file{}; !is_root && stat(status.c_str(), &file) == 0 && file.st_uid == 0) {
        return "it is not dumpable, as after a change of user, so only root may attach to it";
    }
    const int scope = yama_scope();
    if (scope == 3) {
        return "kernel.yama.ptrace_scope is 3, which forbids ptrace until the machine restarts";
    }
    if (scope > 0) {
        return fmt::format(
            "kernel.yama.ptrace_scope is {}, so ptrace needs CAP_SYS_PTRACE. Attach as root, or "
            "run `sudo sysctl kernel.yama.ptrace_scope=0`",
            scope);
    }
    return "ptrace is forbidden here, by a seccomp filter or a security module, or for lack of "
           "CAP_SYS_PTRACE. A container needs --cap-add=SYS_PTRACE";
}

Target::Target(control::Process process)
    : process_(std::move(process)),
      live_thread_(control::live_thread_of(pid())),
      memory_(open(path("mem").c_str(), O_RDWR | O_CLOEXEC)) {
    if (memory_.is_open()) {
        return;
    }
    if (errno == EACCES || errno == EPERM) {
        throw std::runtime_error(why_untraceable(process_));
    }
    throw std::runtime_error("it has no memory of its own: it is ending, or is the kernel's");
}

std::string Target::path(std::string_view entry) const {
    return control::proc_path(live_thread_, entry);
}

std::vector<Mapping> Target::mappings() const {
    return native::parse_mappings(recorder::read_proc_file(TextBuffer::of(path("maps"))).view());
}

std::uintptr_t Target::auxiliary_value(unsigned long type) const {
    std::ifstream vector(path("auxv"), std::ios::binary);
    for (Elf64_auxv_t entry{}; vector.read(reinterpret_cast<char*>(&entry), sizeof entry);) {
        if (entry.a_type == type) {
            return entry.a_un.a_val;
        }
    }
    return 0;
}

bool Target::read(std::uintptr_t address, void* into, std::size_t bytes) const {
    return std::cmp_equal(pread(memory_.get(), into, bytes, static_cast<off_t>(address)), bytes);
}

void Target::write(std::uintptr_t address, const void* from, std::size_t bytes) const {
    if (!std::cmp_equal(pwrite(memory_.get(), from, bytes, static_cast<off_t>(address)), bytes)) {
        throw TargetChanged("its memory cannot be written");
    }
}

int Target::descriptor(std::uintptr_t number) const {
    const control::Descriptor process(static_cast<int>(syscall(pidfd_open_number, pid(), 0)));
    return copied_descriptor_
        .emplace(static_cast<int>(syscall(pidfd_getfd_number, process.get(), number, 0)))
        .get();
}

bool Target::try_lock() const {
    return flock(memory_.get(), LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK;
}

}  // namespace heapscope::attach
