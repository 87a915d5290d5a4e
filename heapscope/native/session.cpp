#include "heapscope/native/session.h"

#include <link.h>
#include <sys/auxv.h>
#include <sys/mman.h>

#include <climits>

#include "heapscope/base/text.h"
#include "heapscope/format/lacks.h"
#include "heapscope/native/allocator_facts.h"
#include "heapscope/native/hooks/next.h"
#include "heapscope/native/hooks/operators.h"
#include "heapscope/native/hooks/redirects.h"
#include "heapscope/native/hooks/thread_calls.h"
#include "heapscope/native/host_process.h"
#include "heapscope/native/process/environment.h"
#include "heapscope/native/process/executable_checks.h"
#include "heapscope/native/process/forks.h"
#include "heapscope/native/process/lifetime.h"
#include "heapscope/native/process/signals.h"
#include "heapscope/native/recorder_guard.h"
#include "heapscope/native/service.h"
#include "heapscope/native/stack_walker.h"
#include "heapscope/native/stopping/tracer.h"
#include "heapscope/native/triggers/triggers.h"
#include "heapscope/recorder/messages.h"

namespace heapscope::native {
namespace {

constexpr int exit_unusable = 2;

std::atomic<bool> found_symbols = false;
std::atomic<bool> started = false;
std::atomic<bool> finished_starting = false;
std::uint64_t recorder_pid = 0;
std::uintptr_t loader_begin = 0;
std::uintptr_t loader_bytes = 0;
std::size_t tls_modules = 1;
bool has_own_malloc = false;

void find_loader() {
    loader_begin = _r_debug.r_ldbase;
    const auto* header = reinterpret_cast<const ElfW(Ehdr)*>(loader_begin);
    const auto* segments = reinterpret_cast<const ElfW(Phdr)*>(loader_begin + header->e_phoff);
    for (const ElfW(Phdr) & segment : std::span(segments, header->e_phnum)) {
        loader_bytes = std::max<std::uintptr_t>(loader_bytes, segment.p_vaddr + segment.p_memsz);
    }
}

/// A script is known by its own name and not by its interpreter's, as under Valgrind.
protocol::Names program_arguments() {
    protocol::Names words;
    const TextBuffer* line =
        create<TextBuffer>(recorder::read_proc_file(host::process_id(), "cmdline"));
    for (std::string_view rest = line->view(); !rest.empty();) {
        words.push_back(take_until(rest, '\0'));
    }
    const std::string_view file = reinterpret_cast<const char*>(getauxval(AT_EXECFN));
    if (words.empty()) {
        words.push_back(file);
    }
    const auto* leading_end = words.begin() + std::min<std::size_t>(words.size(), 3);
    const auto* script = std::find(std::as_const(words).begin(), leading_end, file);
    protocol::Names arguments;
    const bool is_script = script != leading_end && base_name(words[0]) != base_name(file);
    arguments.append({is_script ? script : words.begin(), std::as_const(words).end()});
    return arguments;
}

const recorder::Program& describe_program() {
    static std::array<char, PATH_MAX> folder;
    system_call(SYS_getcwd, folder.data(), folder.size());
    return *create<recorder::Program>(recorder::Program{
        .arguments = program_arguments(),
        .working_folder = folder.data(),
        .engine = "native",
        .coarse_monotonic_us = coarse_monotonic_us,
        .has_random_layout = true,
        .first_argument = reinterpret_cast<std::uintptr_t>(program_invocation_name)});
}

/// The first process of a run has not begun yet, so nothing is lost by stopping it.
void give_up(TextBuffer& cause) {
    if (the_settings->options.continued_run.empty()) {
        recorder::print_message(cause.view());
        system_call(SYS_exit_group, exit_unusable);
    }
    // A profile that says so keeps the gate from passing on the other processes alone.
    auto& recorder = *create<recorder::Recorder>(the_settings->options, describe_program());
    if (TextBuffer second_cause; recorder.open(second_cause)) {
        recorder.begin();
    }
    recorder.warn(format::lack_code::unrecorded_process,
                  (cause << ". This process is not recorded.").view());
    recorder.finish(format::EndReason::exit);
}

bool prepare_counting(TextBuffer& cause) {
    if (!the_blocks.open() || !the_stamps.open() || !the_early_blocks.open()) {
        cause << "there is no address space left for the table of blocks";
        return false;
    }
    const SymbolReader* reader = load_symbol_reader(cause);
    if (reader != nullptr) {
        tls_modules += reader->tls_modules;
        the_stack_walker.create(*reader);
    }
    return reader != nullptr;
}

/// They watch the calls of the C library, and would blame the profiler's on the program.
bool find_sanitizer(TextBuffer& cause) {
    for (const auto& [symbol, name] : {std::pair{"__asan_init", "AddressSanitizer"},
                                       {"__msan_init", "MemorySanitizer"},
                                       {"__tsan_init", "ThreadSanitizer"}}) {
        if (is_replaced_by_program(symbol)) {
            cause << "the program runs under " << name << ". Profile a build without it";
        }
    }
    clear_loader_error();
    return !cause.empty();
}

void open_session(std::string_view option_list) {
    note_initial_process();
    note_inherited_filters();
    TextBuffer cause;
    const TextBuffer* kept_list = create<TextBuffer>(TextBuffer::of(option_list));
    if (!protocol::parse_settings(protocol::split_words(kept_list->view()), the_settings.create(),
                                  cause) ||
        find_sanitizer(cause)) {
        give_up(cause);
        return;
    }
    const recorder::Program& program = describe_program();
    the_shared_recorder.create(the_settings->options, program);
    hand_on_run(option_list);
    if (recorder::is_selected(the_settings->options, program.arguments[0]) &&
        !(prepare_counting(cause) && the_recorder().open(cause))) {
        give_up(cause);
    }
    the_recorder().begin();
    system_call(SYS_madvise, &the_switches, sizeof the_switches, MADV_WIPEONFORK);
    publish_session();
    follow_forks();
    if (is_counting()) {
        check_executable(the_stack_walker->reader(), the_recorder());
        current_thread();
        redirect_next_allocator();
        identify_allocator();
        follow_thread_ends();
        catch_fatal_signals();
        start_triggers();
    }
}

/// What is not safe in the middle of whichever function made the first allocation.
[[gnu::constructor]] void finish_starting() {
    ensure_started();
    if (owns_recorder()) {
        const KeptErrno kept;
        const InContext set_up(Context::set_up);
        follow_exit();
        start_service();
    }
}

}  // namespace

void publish_session() {
    const protocol::Options& options = the_settings->options;
    recorder_pid = host::process_id();
    the_switches.has_timers = options.snapshot_every_us != 0 || !options.dump_trigger.empty();
    the_switches.counting = the_recorder().is_active();
    publish_switch();
}

void publish_switch() {
    const protocol::Options& options = the_settings->options;
    the_switches.recording = the_recorder().is_recording();
    the_switches.clears_new_blocks = is_counting() && options.inspect;
    ShortCut short_cut = ShortCut::none;
    if (is_counting() && options.fast_paths && !options.verify_stacks && !options.inspect &&
        !the_switches.has_timers && options.time_unit != protocol::TimeUnit::bytes) {
        if (!the_recorder().has_recorded()) {
            short_cut = ShortCut::early;
        } else if (the_recorder().is_recording()) {
            short_cut = ShortCut::recorded;
        }
    }
    the_switches.short_cut = short_cut;
}

// A thread cannot be made without allocating, so there is only one until this has run.
void ensure_started(const void* caller) {
    if (started.load(std::memory_order_relaxed) || this_thread.context != Context::program) {
        return;
    }
    const KeptErrno kept;
    const InContext set_up(Context::set_up);
    if (!found_symbols.exchange(true)) {
        find_next_symbols();
        find_loader();
        // It is built while there is only one thread.
        host::mappings();
        choose_operators();
        has_own_malloc = is_replaced_by_program("malloc");
    }
    // The loader cannot load a library while it is half way through another.
    if (is_in_loader(caller) || environ == nullptr || started.exchange(true)) {
        return;
    }
    if (const char* option_list = host::environment_variable(protocol::options_variable)) {
        open_session(option_list);
    }
    finished_starting = true;
    // A program built with -pg keeps the hook that has usually done this by now.
    redirect_allocators();
}

bool has_finished_starting() {
    return finished_starting;
}

bool owns_recorder() {
    return recorder_pid == host::process_id();
}

bool program_has_own_malloc() {
    return has_own_malloc;
}

bool is_in_loader(const void* code) {
    return reinterpret_cast<std::uintptr_t>(code) - loader_begin < loader_bytes;
}

std::size_t own_tls_modules() {
    return tls_modules;
}

}  // namespace heapscope::native
