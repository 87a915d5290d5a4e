#include "heapscope/native/session.h"

#include <fcntl.h>
#include <sys/auxv.h>
#include <sys/mman.h>

#include <climits>

#include "heapscope/base/text.h"
#include "heapscope/native/counting/mappings.h"
#include "heapscope/native/counting/recorder_guard.h"
#include "heapscope/native/counting/stack_walker.h"
#include "heapscope/native/hooks/allocator_facts.h"
#include "heapscope/native/hooks/next.h"
#include "heapscope/native/hooks/operators.h"
#include "heapscope/native/hooks/thread_calls.h"
#include "heapscope/native/host/host_process.h"
#include "heapscope/native/process/descriptors.h"
#include "heapscope/native/process/executable_checks.h"
#include "heapscope/native/process/forks.h"
#include "heapscope/native/process/signals.h"
#include "heapscope/native/stopping/tracer.h"
#include "heapscope/native/triggers/triggers.h"

namespace heapscope::native {
namespace {

/// What the settings and the recorder point into.
struct Texts {
    TextBuffer option_list;
    TextBuffer command_line;
    std::array<char, PATH_MAX> folder{};
    std::array<char, PATH_MAX> executable{};
    recorder::Program program;
};

/// How much of a session exists. Each stage includes the ones before.
enum class Stage : std::uint8_t { none, recorder, stack_walker };

constinit Immortal<Texts> texts;
constinit Stage stage = Stage::none;
constinit std::atomic<std::uint64_t> recorder_pid = 0;
constinit std::atomic<std::uint32_t> sessions = 0;
constinit const SymbolReader* loaded_reader = nullptr;

/// A script is known by its own name and not by its interpreter's, as under Valgrind.
protocol::Names program_arguments(std::string_view line) {
    protocol::Names words;
    while (!line.empty()) {
        words.push_back(take_until(line, '\0'));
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

/// Detects that the program overwrote its arguments with a title before the attach. Their address
/// comes from /proc, because Redis also changes `program_invocation_name`.
void find_earlier_title(recorder::Program& program) {
    system_call(SYS_readlinkat, AT_FDCWD, "/proc/thread-self/exe", texts->executable.data(),
                texts->executable.size() - 1);
    program.first_argument =
        recorder::read_stat_field(host::process_id(), recorder::StatField::argument_start);
    program.has_title = protocol::is_title(program.arguments[0], texts->executable.data());
    if (program.has_title) {
        program.arguments.clear();
        program.arguments.push_back(texts->executable.data());
    }
}

void describe_program(Entry entry) {
    system_call(SYS_getcwd, texts->folder.data(), texts->folder.size());
    texts->command_line = recorder::read_proc_file(host::process_id(), "cmdline");
    texts->program = {.arguments = program_arguments(texts->command_line.view()),
                      .working_folder = texts->folder.data(),
                      .engine = "native",
                      .coarse_monotonic_us = coarse_monotonic_us,
                      .has_random_layout = true,
                      .first_argument = reinterpret_cast<std::uintptr_t>(program_invocation_name),
                      .is_attached = entry == Entry::attach};
    if (entry == Entry::attach) {
        find_earlier_title(texts->program);
    }
}

bool prepare_counting(TextBuffer& cause) {
    if (!the_blocks.open() || !the_stamps.open() || !the_early_blocks.open()) {
        cause << "there is no address space left for the table of blocks";
        return false;
    }
    const SymbolReader* reader = symbol_reader(cause);
    if (reader == nullptr) {
        return false;
    }
    the_stack_walker.create(*reader);
    if (texts->program.is_attached) {
        // Libraries may have been loaded and unloaded unseen since the reader last looked.
        the_stack_walker->note_unload();
    }
    stage = Stage::stack_walker;
    return true;
}

bool is_selected() {
    return protocol::is_selected(the_settings->options, texts->program.arguments[0]);
}

}  // namespace

const SymbolReader* symbol_reader(TextBuffer& cause) {
    return loaded_reader = loaded_reader != nullptr ? loaded_reader : load_symbol_reader(cause);
}

bool create_session(std::string_view option_list, Entry entry, TextBuffer& cause) {
    ++sessions;
    note_initial_process(entry == Entry::start);
    note_inherited_filters();
    texts.create().option_list << option_list;
    const bool is_valid = protocol::parse_settings(protocol::split_words(texts->option_list.view()),
                                                   the_settings.create(), cause);
    describe_program(entry);
    the_shared_recorder.create(the_settings->options, texts->program);
    stage = Stage::recorder;
    if (is_valid && entry == Entry::attach && !is_selected()) {
        cause << "--only-process leaves it out";
    }
    return cause.empty();
}

bool open_files(TextBuffer& cause) {
    return !is_selected() || (prepare_counting(cause) && the_recorder().open(cause));
}

void begin_session() {
    recorder::Recorder& recorder = the_recorder();
    if (recorder.program().is_attached) {
        choose_operators();
        forget_mappings();
        forget_thread_stacks();
    }
    recorder.begin();
    system_call(SYS_madvise, &the_switches, sizeof the_switches, MADV_WIPEONFORK);
    follow_forks();
    if (recorder.is_active()) {
        check_executable(the_stack_walker->reader(), recorder);
        check_fork_handlers(recorder);
        identify_allocator();
        follow_thread_ends();
        if (recorder.program().is_attached) {
            note_preexisting_mappings();
        }
        recorder.defer_writing();
        renew_threads();
    }
    {
        const RecorderGuard guard(Parts::all);
        publish_session();
    }
    if (is_counting()) {
        catch_fatal_signals();
        start_triggers();
    }
}

void close_session() {
    stop_counting();
    recorder_pid = 0;
    {
        const RecorderGuard guard(Parts::files);
        close_proc_files();
        close_files();
    }
    destroy_session();
}

bool destroy_session() {
    constexpr std::uint64_t timeout_ns = 500'000'000;
    if (stage != Stage::none && wait_for_session_uses(timeout_ns)) {
        if (stage == Stage::stack_walker) {
            std::destroy_at(&*the_stack_walker);
            loaded_reader->forget_debug_info();
        }
        the_blocks.close();
        the_stamps.close();
        the_early_blocks.close();
        std::destroy_at(&*the_shared_recorder);
        std::destroy_at(&*the_settings);
        std::destroy_at(&*texts);
        stage = Stage::none;
    }
    return stage == Stage::none;
}

void publish_session() {
    const protocol::Options& options = the_settings->options;
    recorder_pid = host::process_id();
    the_switches.has_timers = options.snapshot_every_us != 0 || !options.dump_trigger.empty();
    the_switches.recording = the_recorder().is_recording();
    the_switches.counting = the_recorder().is_active();
    publish_switch();
}

void publish_switch() {
    const protocol::Options& options = the_settings->options;
    the_switches.recording = the_recorder().is_recording();
    the_switches.clears_new_blocks = is_counting() && options.inspect;
    FastPath fast_path = FastPath::none;
    if (is_counting() && options.fast_paths && !options.verify_stacks && !options.inspect &&
        !the_switches.has_timers && options.time_unit != protocol::TimeUnit::bytes) {
        if (!the_recorder().has_recorded()) {
            fast_path = FastPath::early;
        } else if (the_recorder().is_recording()) {
            fast_path = FastPath::recorded;
        }
    }
    the_switches.fast_path = fast_path;
}

bool is_session_open() {
    return recorder_pid != 0;
}

bool owns_recorder() {
    return recorder_pid == host::process_id();
}

std::uint32_t session_number() {
    return sessions;
}

std::size_t own_tls_modules() {
    return 1 + (loaded_reader != nullptr ? loaded_reader->tls_modules : 0);
}

}  // namespace heapscope::native
