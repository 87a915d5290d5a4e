#include "heapscope/native/attaching/attach.h"

#include "heapscope/native/attaching/command_link.h"
#include "heapscope/native/attaching/idle_mark.h"
#include "heapscope/native/control/service.h"
#include "heapscope/native/counting/recorder_guard.h"
#include "heapscope/native/hooks/dynamic_object.h"
#include "heapscope/native/hooks/late_hooks.h"
#include "heapscope/native/hooks/next.h"
#include "heapscope/native/inspections/inspection.h"
#include "heapscope/native/process/descriptor_gate.h"
#include "heapscope/native/process/environment.h"
#include "heapscope/native/process/forks.h"
#include "heapscope/native/process/lifetime.h"
#include "heapscope/native/process/signals.h"
#include "heapscope/native/triggers/triggers.h"

namespace heapscope::native {
namespace {

using protocol::AttachMessage;

/// The hooks are installed before any descriptor is made, because the descriptor gate relies on
/// them.
bool hook_program(TextBuffer& cause) {
    if (is_session_open()) {
        cause << (owns_recorder() ? "it is profiled already"
                                  : "it was forked while its parent's profiler was busy");
    } else if (!is_preloaded()) {
        const ForkPause no_forks;
        find_next_symbols();
        if (install_hooks()) {
            follow_loading(cause);
        } else {
            cause << "the system does not let heapscope change its tables of symbols";
        }
    }
    return cause.empty();
}

/// Frees the last session and loads the reader. Returns null and sets `cause` if either fails.
const SymbolReader* prepare(TextBuffer& cause) {
    const ForkPause no_forks;
    if (!destroy_session()) {
        cause << "a thread has not left heapscope's code since the last detach";
        return nullptr;
    }
    return symbol_reader(cause);
}

/// The first allocation in a piece of code waits while its debug information is read. This does
/// most of that beforehand, where the program does not wait.
void read_ahead(const SymbolReader& reader) {
    constexpr std::uint64_t timeout_ns = 5'000'000'000;
    std::span<const std::uintptr_t> addresses;
    {
        const ForkPause no_forks;
        find_object([&](const dl_phdr_info& /*first*/) {
            addresses = reader.find_recent_code();
            return true;
        });
    }
    const std::uint64_t end_ns = monotonic_ns() + timeout_ns;
    for (const std::uintptr_t address : addresses) {
        if (monotonic_ns() < end_ns) {
            const ForkPause no_forks;
            reader.read_ahead(address);
        }
    }
}

bool attach(std::string_view option_list, TextBuffer& cause) {
    const SymbolReader* reader = prepare(cause);
    if (reader == nullptr) {
        return false;
    }
    read_ahead(*reader);
    const ForkPause no_forks;
    if (!create_session(option_list, Entry::attach, cause) || !open_files(cause)) {
        close_session();
        return false;
    }
    pass_attached_run_to_children(option_list);
    begin_session();
    follow_exit();
    repeat_hooks();
    start_service();
    set_idle_mark(false);
    return true;
}

}  // namespace

HS_EXPORT void heapscope_attach(protocol::AttachRequest* request) {
    this_thread.context = Context::set_up;
    mark_own_thread();
    const ServiceLock lock;
    follow_forks(*request);
    TextBuffer cause;
    const bool is_hooked = hook_program(cause);
    const CommandLink link(request->command);
    const std::optional<TextBuffer> option_list = link.receive_options();
    if (is_hooked && option_list && attach(option_list->view(), cause)) {
        link.send(AttachMessage::attached, the_recorder().outputs().profile.path());
        return;
    }
    if (!is_session_open()) {
        const ForkPause no_forks;
        remove_hooks();
    }
    link.send(AttachMessage::refused, cause.view());
}

TextBuffer detach() {
    if (the_settings->options.inspect) {
        {
            const RecorderGuard guard(Parts::all);
            the_recorder().request_inspection(format::InspectionReason::stop);
        }
        inspect_if_due();
    }
    const ForkPause no_forks;
    if (!finish_and_stop_counting(format::EndReason::detach)) {
        return TextBuffer::of(
            "error: it is ending, or one of its threads is held up inside heapscope\n");
    }
    TextBuffer reply = TextBuffer::of("recording: off\n");
    if (const recorder::OutputFile& profile = the_recorder().outputs().profile; profile.is_open()) {
        reply << "profile: " << OneLine{profile.path()} << '\n';
    }
    set_idle_mark(true);
    end_run_for_children();
    stop_triggers();
    release_fatal_signals();
    remove_hooks();
    close_control_socket();
    close_session();
    return reply;
}

}  // namespace heapscope::native
