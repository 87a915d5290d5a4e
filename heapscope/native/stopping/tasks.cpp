#include "heapscope/native/stopping/tasks.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/prctl.h>

#include "heapscope/base/hexadecimal.h"
#include "heapscope/base/text.h"
#include "heapscope/base/units.h"
#include "heapscope/native/process/descriptors.h"
#include "heapscope/native/system.h"
#include "heapscope/recorder/proc_file.h"

namespace heapscope::native {
namespace {

TextBuffer read_task_file(TaskNumber task, std::string_view name) {
    return recorder::read_proc_file(TextBuffer::of("/proc/self/task/", index_of(task), '/', name));
}

/// The last number of the line `KEY:\tNUMBER\tNUMBER...`. `key` begins with a newline.
std::optional<std::uint64_t> number_after(std::string_view key, std::string_view status) {
    status = without_first(without_first(status, status.find(key)), key.size());
    const std::string_view line = take_until(status, '\n');
    return parse_count(without_first(line, line.rfind('\t') + 1));
}

/// The kernel escapes newlines and backslashes.
std::array<char, 16> unescaped_name(std::string_view text) {
    std::array<char, 16> name{};
    for (std::size_t length = 0; !text.empty() && length + 1 < name.size(); ++length) {
        name[length] = consume(text, "\\n")    ? '\n'
                       : consume(text, "\\\\") ? '\\'
                                               : std::exchange(text, without_first(text, 1))[0];
    }
    return name;
}

}  // namespace

Vector<TaskNumber> list_tasks() {
    Vector<TaskNumber> tasks;
    const int folder = host::open_file("/proc/self/task", host::OpenMode::read);
    alignas(dirent64) std::array<char, 4096> entries;
    for (long bytes = 0; (bytes = system_call(SYS_getdents64, descriptor_of(folder), entries.data(),
                                              entries.size())) > 0;) {
        for (long at = 0; at < bytes;) {
            const auto* entry = reinterpret_cast<const dirent64*>(entries.data() + at);
            if (const auto number = parse_count(static_cast<const char*>(entry->d_name))) {
                tasks.push_back(static_cast<TaskNumber>(*number));
            }
            at += entry->d_reclen;
        }
    }
    host::close_file(folder);
    return tasks;
}

std::optional<TaskStatus> status_of(TaskNumber task) {
    const TextBuffer file = read_task_file(task, "status");
    std::string_view text = file.view();
    const std::optional<std::uint64_t> sleeps = number_after("\nvoluntary_ctxt_switches:", text);
    const std::string_view state = without_first(text, text.find("\nState:\t"));
    if (!sleeps || state.size() < 9 || !consume(text, "Name:\t")) {
        return std::nullopt;
    }
    return TaskStatus{
        .id = static_cast<long>(number_after("\nNSpid:", text).value_or(index_of(task))),
        .name = unescaped_name(first_chars(text, text.find('\n'))),
        .state = state[8],
        .sleeps = *sleeps,
        .is_traced = number_after("\nTracerPid:", text).value_or(0) != 0};
}

// `NUMBER ARGUMENT... STACK INSTRUCTION`, or `-1 STACK INSTRUCTION` outside a call, or `running`.
std::optional<SystemCall> call_of(TaskNumber task) {
    const TextBuffer file = read_task_file(task, "syscall");
    std::string_view text = first_chars(file.view(), file.view().find('\n'));
    const auto next_word = [&] {
        return parse_hexadecimal(without_first(take_until(text, ' '), 2)).value_or(0);
    };
    SystemCall call;
    if (!consume(text, "-1 ")) {
        const std::optional<std::uint64_t> number = parse_count(take_until(text, ' '));
        if (!number) {
            return std::nullopt;
        }
        call.number = static_cast<long>(*number);
        std::ranges::generate(call.arguments, next_word);
    }
    call.stack_pointer = next_word();
    call.instruction = next_word();
    return call;
}

// The kernel says which call is reading the file. An emulator's has another machine's number.
bool is_emulated() {
    const TextBuffer file = recorder::read_proc_file(TextBuffer::of("/proc/thread-self/syscall"));
    std::string_view text = file.view();
    return parse_count(take_until(text, ' ')).value_or(SYS_pread64) != SYS_pread64;
}

std::uint64_t count_seccomp_filters() {
    if (system_call(SYS_prctl, PR_GET_SECCOMP, 0, 0, 0, 0) <= 0) {
        return 0;
    }
    const TextBuffer status = recorder::read_proc_file(TextBuffer::of("/proc/thread-self/status"));
    return number_after("\nSeccomp_filters:", status.view()).value_or(1);
}

}  // namespace heapscope::native
