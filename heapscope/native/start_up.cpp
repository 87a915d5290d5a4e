#include "heapscope/native/start_up.h"

#include <link.h>

#include "heapscope/format/lacks.h"
#include "heapscope/native/attaching/idle_mark.h"
#include "heapscope/native/control/service.h"
#include "heapscope/native/counting/threads.h"
#include "heapscope/native/hooks/next.h"
#include "heapscope/native/hooks/operators.h"
#include "heapscope/native/hooks/redirects.h"
#include "heapscope/native/process/environment.h"
#include "heapscope/native/process/lifetime.h"
#include "heapscope/native/session.h"
#include "heapscope/recorder/messages.h"

namespace heapscope::native {
namespace {

constexpr int exit_unusable = 2;

std::atomic<bool> found_symbols = false;
std::atomic<bool> started = false;
std::atomic<bool> finished_starting = false;
std::uintptr_t loader_begin = 0;
std::uintptr_t loader_bytes = 0;
bool has_own_malloc = false;

void find_loader() {
    loader_begin = _r_debug.r_ldbase;
    const auto* header = reinterpret_cast<const ElfW(Ehdr)*>(loader_begin);
    const auto* segments = reinterpret_cast<const ElfW(Phdr)*>(loader_begin + header->e_phoff);
    for (const ElfW(Phdr) & segment : std::span(segments, header->e_phnum)) {
        loader_bytes = std::max<std::uintptr_t>(loader_bytes, segment.p_vaddr + segment.p_memsz);
    }
}

/// Ends the first process of a run, which has done no work yet. A later one goes on unrecorded.
void give_up(TextBuffer& cause) {
    if (the_settings->options.continued_run.empty()) {
        recorder::print_message(cause.view());
        system_call(SYS_exit_group, exit_unusable);
    }
    // Write a profile that says so. Otherwise `heapscope check` could pass the run on the other
    // processes alone.
    auto& recorder = *create<recorder::Recorder>(the_settings->options, the_recorder().program());
    if (TextBuffer second_cause; recorder.open(second_cause)) {
        recorder.begin();
    }
    recorder.warn(format::lack_code::unrecorded_process,
                  (cause << ". This process is not recorded.").view());
    recorder.finish(format::EndReason::exit);
}

/// Sanitizers intercept the C library, and would blame the profiler's calls on the program.
bool find_sanitizer(TextBuffer& cause) {
    for (const auto& [symbol, name] : protocol::sanitizers) {
        if (is_replaced_by_program(symbol)) {
            cause << "the program runs under " << name << ". Profile a build without it";
        }
    }
    clear_loader_error();
    return !cause.empty();
}

void open_session(std::string_view option_list) {
    TextBuffer cause;
    if (!create_session(option_list, Entry::start, cause) || find_sanitizer(cause)) {
        give_up(cause);
        return;
    }
    pass_run_to_children(option_list);
    if (!open_files(cause)) {
        give_up(cause);
    }
    begin_session();
    if (is_counting()) {
        current_thread();
        redirect_next_allocator();
    }
}

/// Does the part of the start that is not safe inside whichever function made the first allocation.
[[gnu::constructor]] void finish_starting() {
    ensure_started();
    const KeptErrno kept;
    const InContext set_up(Context::set_up);
    if (owns_recorder()) {
        follow_exit();
        start_service();
    } else if (!is_preloaded()) {
        set_idle_mark(true);
    }
}

}  // namespace

// Creating a thread allocates, so a preloaded library sees only one thread until this has run. An
// attached library is not called at all before its constructor.
void ensure_started(const void* caller) {
    // Acquire, because callers go on to use the symbols that were looked up before it was set.
    if (started.load(std::memory_order_acquire) || this_thread.context != Context::program) {
        return;
    }
    const KeptErrno kept;
    const InContext set_up(Context::set_up);
    if (!found_symbols.exchange(true)) {
        find_next_symbols();
        find_loader();
        // Build the table of mappings now, while there is only one thread.
        host::mappings();
        choose_operators();
        has_own_malloc = is_replaced_by_program("malloc");
    }
    // The loader cannot load a library while it is half way through another.
    if (is_in_loader(caller) || (environ == nullptr && is_preloaded()) || started.exchange(true)) {
        return;
    }
    if (const char* option_list = host::environment_variable(protocol::options_variable);
        option_list != nullptr && is_preloaded()) {
        open_session(option_list);
    }
    finished_starting = true;
    // `__gmon_start__` has usually done this already, but a program built with -pg has its own.
    redirect_allocators();
}

bool has_finished_starting() {
    return finished_starting;
}

bool program_has_own_malloc() {
    return has_own_malloc;
}

bool is_in_loader(const void* code) {
    return reinterpret_cast<std::uintptr_t>(code) - loader_begin < loader_bytes;
}

}  // namespace heapscope::native
