#include "heapscope/native/inspections/resting_threads.h"

#include <sys/prctl.h>

#include "heapscope/base/immortal.h"
#include "heapscope/native/control/service.h"
#include "heapscope/native/counting/threads.h"
#include "heapscope/native/hooks/thread_calls.h"
#include "heapscope/native/host/host_process.h"
#include "heapscope/native/host/memory.h"
#include "heapscope/native/stopping/cut_transfers.h"
#include "heapscope/native/stopping/own_process.h"
#include "heapscope/native/stopping/renewed_timeouts.h"
#include "heapscope/recorder/mappings/mappings.h"

namespace heapscope::native {
namespace {

using State = TracedThread::State;
using Effect = StopEffect::Kind;

constexpr std::uint64_t timeout_ns = 2'000'000'000;
/// A thread that could be stopped is left asleep only if it has slept for this long.
constexpr std::uint64_t idle_ns = 10'000'000;

/// They woke during the last scan, so the next one stops them if it can.
constinit BuiltOnDemand<Vector<TaskNumber>> light_sleepers;

bool should_stop_in(const SystemCall& call, bool is_busy) {
    const StopEffect effect = effect_of_stop(call, OwnProcess());
    const bool is_slight = effect.kind == Effect::none || (effect.kind == Effect::renews_timeout &&
                                                           effect.timeout_ns <= short_timeout_ns);
    // While any thread is traced, even a signal that is ignored cuts a transfer short. Only that of
    // a stopped thread can be completed.
    return is_slight || effect.kind == Effect::cuts_transfer ||
           (is_busy && effect.kind != Effect::unknown);
}

std::uintptr_t own_thread_pointer() {
    return reinterpret_cast<std::uintptr_t>(__builtin_thread_pointer());
}

/// The C library tells the kernel of a list that lies at a fixed distance from the thread pointer.
std::uintptr_t thread_pointer_of(long id) {
    const auto list_of = [](long thread) {
        std::uintptr_t head = 0;
        std::size_t bytes = 0;
        system_call(SYS_get_robust_list, thread, &head, &bytes);
        return head;
    };
    const std::uintptr_t own = list_of(0);
    const std::uintptr_t other = list_of(id);
    return own != 0 && other != 0 ? other - own + own_thread_pointer() : 0;
}

inspect::Registers registers_in(const SystemCall& call) {
#if defined(__x86_64__)
    constexpr std::array<unsigned, 6> argument_numbers{5, 4, 1, 10, 8, 9};
#else
    constexpr std::array<unsigned, 6> argument_numbers{0, 1, 2, 3, 4, 5};
#endif
    inspect::Registers registers{.instruction = call.instruction};
    registers.set(inspect::Registers::stack_pointer, call.stack_pointer);
    for (std::size_t at = 0; call.number >= 0 && at < call.arguments.size(); ++at) {
        registers.set(argument_numbers[at], call.arguments[at]);
    }
    return registers;
}

/// Then only root may trace it, or read its threads' calls.
bool is_hidden_from_itself() {
    return system_call(SYS_prctl, PR_GET_DUMPABLE, 0, 0, 0, 0) != 1 &&
           system_call(SYS_geteuid) != 0;
}

bool still_sleeps(const TaskStatus& before, const std::optional<TaskStatus>& now) {
    return now && now->is_asleep() && now->sleeps == before.sleeps;
}

}  // namespace

bool ProgramThreads::can_stop(const Task& task) const {
    return has_tracer_ && !task.status.is_traced && task.traced.state() != State::refused;
}

bool ProgramThreads::look_at(Task& task) {
    if (task.rest == Task::Rest::stopped) {
        return true;
    }
    const std::optional<TaskStatus> status = status_of(task.number);
    if (task.rest == Task::Rest::asleep && still_sleeps(task.status, status)) {
        return !can_stop(task) || monotonic_ns() - task.asleep_since_ns > idle_ns;
    }
    const Task::Rest before = std::exchange(task.rest, Task::Rest::left_out);
    if (!status || status->has_ended()) {
        // It may have started another thread first.
        return before == Task::Rest::left_out;
    }
    if (status->id == system_call(SYS_gettid) || status->id == service_thread_id()) {
        return true;
    }
    task.status = *status;
    task.is_busy = task.is_busy || before == Task::Rest::asleep ||
                   std::ranges::count(*light_sleepers, task.number) != 0;
    const std::optional<SystemCall> call = call_of(task.number);
    if (call && call->instruction == 0) {
        // A worker of the kernel's, as for io_uring.
        return true;
    }
    const bool is_asleep = call && status->is_asleep();
    if (can_stop(task) && (!is_asleep || should_stop_in(*call, task.is_busy))) {
        task.rest = Task::Rest::to_stop;
        task.traced = TracedThread(status->id);
    } else if (is_asleep) {
        task.rest = Task::Rest::asleep;
        task.call = *call;
        task.asleep_since_ns = monotonic_ns();
    } else {
        task.rest = Task::Rest::none;
    }
    return false;
}

bool ProgramThreads::look_at_all() {
    const Vector<TaskNumber> listed = list_tasks();
    for (const TaskNumber number : listed) {
        tasks_[index_of(number)].number = number;
    }
    bool are_at_rest = true;
    for (auto& [key, task] : tasks_) {
        are_at_rest = look_at(task) && are_at_rest;
    }
    const std::optional<ThreadCensus> census = count_threads();
    return are_at_rest && census &&
           census->running + (census->main_has_ended ? 1 : 0) == listed.size();
}

void ProgramThreads::interrupt_chosen() {
    Vector<long> ids;
    for (const auto& [key, task] : tasks_) {
        if (task.rest == Task::Rest::to_stop || task.rest == Task::Rest::stopped) {
            ids.push_back(task.status.id);
        }
    }
    // This also starts the tracer, which allocates.
    tracer_.run([&] { std::swap(tracer_.stopped(), ids); });
    // The inspection needs these locks, so no thread may stop while it has one.
    const recorder::LockedMappings mappings;
    lock_memory();
    has_tracer_ = tracer_.run([&] {
        for (auto& [key, task] : tasks_) {
            if (task.rest == Task::Rest::to_stop && task.traced.state() != State::stopping) {
                task.traced.interrupt();
            }
        }
        // For the interrupt to reach another processor.
        nap(100);
    });
    unlock_memory();
}

bool ProgramThreads::stop_chosen() {
    const auto is_any = [&](std::optional<State> state) {
        return std::ranges::any_of(tasks_, [=](const auto& entry) {
            return entry.value.rest == Task::Rest::to_stop &&
                   entry.value.traced.state() == state.value_or(entry.value.traced.state());
        });
    };
    if (!is_any(std::nullopt)) {
        return true;
    }
    interrupt_chosen();
    if (is_any(State::refused) && tracer_.ask_yama()) {
        interrupt_chosen();
    }
    for (const std::uint64_t begin_ns = monotonic_ns(); is_any(std::nullopt); nap(100)) {
        const bool is_late = monotonic_ns() - begin_ns > timeout_ns;
        has_tracer_ = tracer_.run([&] {
            for (auto& [key, task] : tasks_) {
                task.traced.poll();
            }
        });
        for (auto& [key, task] : tasks_) {
            if (task.rest != Task::Rest::to_stop) {
                continue;
            }
            if (task.traced.state() == State::stopped) {
                task.rest = Task::Rest::stopped;
            } else if (const std::optional<TaskStatus> status = status_of(task.number);
                       // A main thread that has ended is not reported while others live.
                       task.traced.state() != State::stopping || !status || status->has_ended() ||
                       !has_tracer_) {
                task.rest = Task::Rest::none;
            } else if (is_late) {
                return false;
            }
        }
    }
    return true;
}

void ProgramThreads::resume_all() {
    bool has_any = false;
    for (auto& [key, task] : tasks_) {
        if (task.traced.state() != State::stopped) {
            continue;
        }
        has_any = true;
        finish_cut_transfer(task.traced);
        if (task.traced.restarts_call()) {
            if (const StopEffect effect = effect_of_stop(task.traced.call(), OwnProcess());
                effect.kind == Effect::renews_timeout && effect.timeout_ns <= short_timeout_ns) {
                note_renewed_timeout(task.number, effect.timeout_ns);
            }
        }
        task.rest = Task::Rest::none;
    }
    if (has_any) {
        has_tracer_ = tracer_.run([&] {
            for (auto& [key, task] : tasks_) {
                task.traced.resume();
            }
        });
    }
}

void ProgramThreads::end() {
    resume_all();
    tracer_.end();
    tasks_.clear();
}

inspect::RestingThread ProgramThreads::describe(const Task& task) const {
    inspect::RestingThread thread{.system_id = static_cast<std::uint64_t>(task.status.id),
                                  .name = task.status.name};
    if (task.rest == Task::Rest::stopped) {
        TracedThread copy = task.traced;
        undo_detour(copy.registers());
        copy.describe(thread);
    } else {
        thread.thread_pointer = thread_pointer_of(task.status.id);
        thread.registers = registers_in(task.call);
        thread.lacks_registers = true;
    }
    const std::uintptr_t stack_pointer = thread.registers.values[inspect::Registers::stack_pointer];
    if (const void* argument = argument_of_unstarted_thread(stack_pointer)) {
        thread.other_words.back() = reinterpret_cast<std::uintptr_t>(argument);
    }
    return thread;
}

std::string_view ProgramThreads::why_not_at_rest() const {
    if (tasks_.size() == 0) {
        return "it cannot list its threads in /proc";
    }
    if (is_hidden_from_itself()) {
        return "it may not trace its own threads, as after a change of user";
    }
    if (!can_trace_threads) {
        return "a thread keeps running, and native mode can stop threads only on amd64";
    }
    for (const auto& [key, task] : tasks_) {
        if (task.rest != Task::Rest::left_out && !can_stop(task)) {
            return task.status.is_traced
                       ? "a thread keeps running, and cannot be stopped as a debugger traces it"
                       : "a thread keeps running, and ptrace is not allowed to stop it";
        }
    }
    return "a thread did not come to rest within two seconds";
}

std::string_view ProgramThreads::stop_others() {
    if (is_emulated()) {
        return has_created_threads() || system_call(SYS_gettid) == service_thread_id()
                   ? "an emulator hides the registers of its threads"
                   : "";
    }
    has_tracer_ = true;
    wait_for_overdue_calls();
    for (const std::uint64_t begin_ns = monotonic_ns();; nap(200)) {
        const bool is_late = monotonic_ns() - begin_ns > timeout_ns;
        if (look_at_all()) {
            if (!is_any_thread_resizing()) {
                return {};
            }
            // Its block is in no table. Each thread will wait as soon as it has put one back.
            resume_all();
        }
        const bool is_hopeless =
            is_hidden_from_itself() && std::ranges::any_of(tasks_, [](const auto& entry) {
                return entry.value.rest != Task::Rest::left_out;
            });
        if (is_late || is_hopeless || !stop_chosen()) {
            const std::string_view problem = why_not_at_rest();
            end();
            return problem;
        }
    }
}

inspect::RestingThreads ProgramThreads::bring_to_rest() {
    inspect::RestingThreads resting{.problem = stop_others()};
    if (!resting.problem.empty()) {
        return resting;
    }
    if (const long self = system_call(SYS_gettid); self != service_thread_id()) {
        inspect::RestingThread& own =
            resting.threads.push_back({.system_id = static_cast<std::uint64_t>(self),
                                       .thread_pointer = own_thread_pointer(),
                                       .registers = own_,
                                       .is_inspecting = true});
        system_call(SYS_prctl, PR_GET_NAME, own.name.data());
    }
    for (const auto& [key, task] : tasks_) {
        if (task.rest != Task::Rest::left_out) {
            resting.threads.push_back(describe(task));
            resting.may_wake = resting.may_wake || task.rest == Task::Rest::asleep;
        }
    }
    return resting;
}

std::string_view ProgramThreads::let_go() {
    light_sleepers->clear();
    bool has_stopped_any = false;
    for (const auto& [key, task] : tasks_) {
        has_stopped_any = has_stopped_any || task.rest == Task::Rest::stopped;
        if (task.rest == Task::Rest::asleep && !still_sleeps(task.status, status_of(task.number))) {
            light_sleepers->push_back(task.number);
        }
    }
    end();
    if (has_stopped_any && !has_tracer_) {
        return "the process that had stopped its threads was killed";
    }
    return light_sleepers->empty() ? "" : "a thread that was left asleep woke during the scan";
}

}  // namespace heapscope::native
