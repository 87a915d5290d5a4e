#include "heapscope/tool/lifetime.h"

#include "heapscope/recorder/advice.h"
#include "heapscope/tool/avx512.h"
#include "heapscope/tool/exec.h"
#include "heapscope/tool/inspection.h"
#include "heapscope/tool/ir/instruction_count.h"
#include "heapscope/tool/mappings.h"
#include "heapscope/tool/no_allocations.h"
#include "heapscope/tool/resting_threads.h"
#include "heapscope/tool/runtime_clean_up.h"
#include "heapscope/tool/site_finder.h"
#include "heapscope/tool/system_calls.h"
#include "heapscope/tool/triggers.h"
#include "heapscope/tool/xtree.h"

namespace heapscope::tool {
namespace {

/// Some hundred microseconds of the program's time, and less than the scheduler's time slice.
constexpr ULong blocks_between_ticks = 50'000;

ULong next_tick = 0;
bool has_begun = false;
bool asked_to_exit = false;
bool has_children = false;
/// For each thread, whether it may have slept since it last ran.
bool* may_have_slept = nullptr;

void on_enter(ThreadId thread, ULong blocks_run) {
    if (!std::exchange(has_begun, true)) {
        the_recorder->begin();
    }
    const bool woke = std::exchange(may_have_slept[thread], false);
    if (woke || blocks_run >= next_tick) {
        next_tick = blocks_run + blocks_between_ticks;
        the_recorder->tick(woke);
        inspect_if_due();
    }
    on_enter_client_code(thread);
}

void on_leave(ThreadId thread, ULong /*blocks_run*/) {
    on_leave_client_code();
    note_if_faulted(thread);
    inspect_if_due();
}

// The tool has no timer while every thread is blocked, so the profile is brought up to date first.
void before_system_call(ThreadId thread, UInt number, UWord* arguments, UInt /*count*/) {
    if (ends_thread(number)) {
        note_thread_exit(thread);
    }
    if (is_exec(number)) {
        before_exec(number, arguments);
    } else if (ends_process(number)) {
        asked_to_exit = true;
        note_process_exit(thread);
        allow_clean_up_if_safe(thread);
    } else if (may_block(number, arguments)) {
        may_have_slept[thread] = true;
        if (the_recorder->has_unwritten_changes() && !uses_ready_file(number, arguments)) {
            the_recorder->checkpoint();
        }
    }
}

void after_system_call(ThreadId thread, UInt number, UWord* arguments, UInt /*count*/,
                       SysRes result) {
    follow_mappings(thread, number, arguments, result);
    if (is_exec(number)) {
        after_failed_exec();
    }
    stay_tied_to_run(number);
}

void in_forking_parent(ThreadId /*thread*/) {
    has_children = true;
}

void in_forked_child(ThreadId /*thread*/) {
    the_site_finder->forget_sites();
    the_recorder->become_forked_child();
}

}  // namespace

void declare_lifetime_hooks() {
    VG_(needs_syscall_wrapper)(before_system_call, after_system_call);
}

void start_following_process() {
    may_have_slept = static_cast<bool*>(VG_(calloc)("heapscope", VG_N_THREADS, sizeof(bool)));
    VG_(track_start_client_code)(on_enter);
    VG_(track_stop_client_code)(on_leave);
    VG_(atfork)(nullptr, in_forking_parent, in_forked_child);
    hold_back_clean_up();
    hand_on_run();
}

void on_process_end(Int /*exit_code*/) {
    if (!asked_to_exit) {
        explain_avx512_death();
    }
    if (recorder::should_explain(*the_recorder)) {
        recorder::explain_if_never_started(*the_recorder, "pass --start-at=FUNCTION.");
        if ((warn_of_unmatched_triggers() || !the_recorder->has_recorded()) && has_children) {
            recorder::explain_children(*the_recorder);
        }
        if (!has_children) {
            recorder::warn_of_unmatched_functions(*the_recorder);
        }
    }
    explain_if_no_allocations(has_children);
    the_site_finder->report_verification();
    the_recorder->request_inspection_at_exit();
    inspect_if_due();
    the_recorder->finish(asked_to_exit ? format::EndReason::exit : format::EndReason::signal);
    if (the_recorder->is_active()) {
        write_xtree(nullptr, true);
    }
}

}  // namespace heapscope::tool
