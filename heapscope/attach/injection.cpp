#include "heapscope/attach/injection.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include <cstring>
#include <fstream>
#include <set>
#include <system_error>

#include "heapscope/attach/safe_point.h"
#include "heapscope/attach/sleep_clock.h"
#include "heapscope/attach/stub.h"

namespace heapscope::attach {
namespace {

using namespace std::chrono_literals;
using native::StopEffect;
using native::TracedThread;
using Clock = std::chrono::steady_clock;

constexpr std::chrono::seconds search_timeout = 5s;
constexpr useconds_t pause_between_rounds_us = 300;

/// How much a stop disturbs a thread, in ascending order.
enum class Cost : std::uint8_t { none, running, shortened_timeout, finished_transfer, new_timeout };

/// Threads with a higher cost are left alone for a while, in case a cheaper one turns up.
Clock::duration delay_before(Cost cost) {
    return cost <= Cost::shortened_timeout ? 0ms : cost == Cost::finished_transfer ? 100ms : 500ms;
}

bool has_timeout_in_register(const native::SystemCall& call) {
    return call.number == SYS_epoll_wait || call.number == SYS_epoll_pwait;
}

struct Candidate {
    pid_t id;
    Cost cost;
};

/// Lets the thread go on, whatever is thrown.
struct StoppedThread : TracedThread {
    explicit StoppedThread(pid_t id) : TracedThread(id) {
        interrupt();
        if (siginfo_t stop{}; state() == State::stopping) {
            waitid(P_PID, static_cast<id_t>(id), &stop, WSTOPPED | WEXITED | WNOWAIT | __WALL);
            poll();
        }
    }
    ~StoppedThread() { resume(); }
    StoppedThread(const StoppedThread&) = delete;
    StoppedThread& operator=(const StoppedThread&) = delete;
};

class Injection {
public:
    Injection(const Target& target, const ProcessImage& image, const std::string& library,
              const protocol::CommandAddress& command)
        : target_(target), image_(image), library_(library), command_(command) {}

    std::string run() {
        const Clock::time_point start = Clock::now();
        for (; Clock::now() - start < search_timeout; usleep(pause_between_rounds_us)) {
            if (char byte = 0; !target_.read(gadgets_.signal_return, &byte, 1)) {
                throw TargetChanged();
            }
            mappings_ = target_.mappings();
            for (const Candidate& candidate : candidates()) {
                if (Clock::now() - start >= delay_before(candidate.cost) && try_thread(candidate)) {
                    return remarks_;
                }
            }
        }
        throw std::runtime_error(fmt::format("none of its threads came to a safe point in {} s. {}",
                                             search_timeout.count(), obstacle_));
    }

private:
    std::string task_folder(pid_t id) const {
        return control::proc_path(target_.pid(), fmt::format("task/{}", id));
    }

    std::optional<Candidate> as_candidate(pid_t id) {
        const std::string state = proc_field(task_folder(id) + "/status", "State");
        native::SystemCall call;
        std::ifstream file(task_folder(id) + "/syscall");
        if (state.starts_with('R') || (state.starts_with('S') && !(file >> call.number))) {
            return Candidate{id, Cost::running};
        }
        for (std::uintptr_t& argument : call.arguments) {
            file >> std::hex >> argument;
        }
        if (!state.starts_with('S') || !(file >> call.stack_pointer) ||
            unsafe_sleepers_.contains({id, call.stack_pointer})) {
            return std::nullopt;
        }
        const auto at = [&](Cost cost) { return Candidate{id, cost}; };
        switch (effect_of_stop(call, target_).kind) {
            case StopEffect::Kind::none:
                return at(Cost::none);
            case StopEffect::Kind::renews_timeout:
                return at(has_timeout_in_register(call) ? Cost::shortened_timeout
                                                        : Cost::new_timeout);
            case StopEffect::Kind::cuts_transfer:
                // Without its descriptor, there is no telling whether it has to be finished.
                if (target_.descriptor(call.arguments[0]) >= 0) {
                    return at(Cost::finished_transfer);
                }
                break;
            case StopEffect::Kind::unknown:
                break;
        }
        obstacle_ = fmt::format("Thread {} sleeps in system call {}, which a stop would disturb",
                                id, call.number);
        return std::nullopt;
    }

    std::vector<Candidate> candidates() {
        std::vector<Candidate> found;
        for (const pid_t id : control::threads_of(target_.pid())) {
            if (const std::optional<Candidate> candidate = as_candidate(id)) {
                found.push_back(*candidate);
            }
        }
        std::ranges::stable_sort(found, {}, &Candidate::cost);
        return found;
    }

    /// Returns whether the new thread has been started.
    bool try_thread(const Candidate& listed) {
        // It may have gone into another call since the list was made.
        std::optional<SleepClock> clock = listed.cost == Cost::shortened_timeout
                                              ? std::optional(SleepClock(task_folder(listed.id)))
                                              : std::nullopt;
        const std::optional<Candidate> candidate = as_candidate(listed.id);
        if (!candidate || candidate->cost > listed.cost) {
            return false;
        }
        StoppedThread thread(candidate->id);
        if (thread.state() == TracedThread::State::refused) {
            throw std::runtime_error(why_untraceable(target_.process()));
        }
        if (thread.state() != TracedThread::State::stopped) {
            return false;
        }
        if (clock) {
            clock->note_stop();
        }
        const bool has_started =
            !thread.is_getting_signal() && start_thread_from(thread, *candidate);
        if (thread.restarts_call()) {
            correct_timeout(thread, *candidate, clock);
        }
        return has_started;
    }

    bool start_thread_from(StoppedThread& thread, const Candidate& candidate) {
        native::SavedRegisters& registers = thread.registers();
        const native::SystemCall call = thread.call();
        const auto result = static_cast<long>(registers.rax);
        const std::optional<native::Transfer> rest = rest_of_transfer(call, result, target_);
        const std::size_t reserved = rest ? Stub::room_for(*rest) : 0;
        const bool has_room =
            has_stack_room(target_, mappings_, registers, reserved + BorrowedThread::stack_bytes);
        const bool was_asleep = rest || is_interrupted(call, result);
        const bool is_safe =
            has_room && is_at_safe_point(target_, image_, candidate.id, call, was_asleep);
        if (!is_safe) {
            obstacle_ = fmt::format(
                "Thread {} is {}", candidate.id,
                has_room ? "inside the allocator, the loader or the C library, and may hold a lock"
                         : "on a stack that is too small, or is not its own");
            if (was_asleep) {
                unsafe_sleepers_.emplace(candidate.id, call.stack_pointer);
            }
        }
        if (!is_safe && !(rest && has_room)) {
            return false;
        }
        if (!stub_) {
            BorrowedThread borrowed(target_, gadgets_, candidate.id, registers, reserved);
            stub_ = Stub::add(target_, borrowed);
        }
        if (rest) {
            stub_->finish_transfer(*rest, registers);
        }
        if (is_safe) {
            BorrowedThread borrowed(target_, gadgets_, candidate.id, registers, 0);
            stub_->start_loading(borrowed, image_, library_, command_);
        }
        return is_safe;
    }

    /// Code that makes a system call itself may rely on its arguments staying in their registers.
    /// Newer versions of glibc make the call in a function that they do not export.
    bool is_in_wrapper(pid_t id, const native::SystemCall& call) const {
        const std::vector<StackFrame> frames = image_.stack_of(id);
        return image_.exported_function_at(call.instruction) != 0 ||
               (!frames.empty() && frames[0].kind == CodeKind::c_library);
    }

    /// The kernel restarts such a call with its whole timeout. This subtracts the time already
    /// slept where that is possible, and otherwise tells the user.
    void correct_timeout(StoppedThread& thread, const Candidate& candidate,
                         const std::optional<SleepClock>& clock) {
        const native::SystemCall call = thread.call();
        const StopEffect effect = effect_of_stop(call, target_);
        if (effect.kind != StopEffect::Kind::renews_timeout || candidate.cost <= Cost::running) {
            return;
        }
        const std::chrono::nanoseconds timeout(effect.timeout_ns);
        const auto slept =
            clock && has_timeout_in_register(call) && is_in_wrapper(candidate.id, call)
                ? clock->time_asleep()
                : std::nullopt;
        if (slept) {
            thread.registers().r10 = static_cast<std::uint64_t>(
                std::chrono::ceil<std::chrono::milliseconds>(timeout - std::min(timeout, *slept))
                    .count());
        } else {
            remarks_ += fmt::format(
                "thread {} was in a system call whose timeout of {:g} s has begun anew\n",
                candidate.id, std::chrono::duration<double>(timeout).count());
        }
    }

    const Target& target_;
    const ProcessImage& image_;
    const std::string& library_;
    const protocol::CommandAddress& command_;
    const Gadgets gadgets_{image_};
    std::optional<Stub> stub_ = Stub::find(target_);
    std::vector<Mapping> mappings_;
    /// The threads that sleep at an unsafe point, each with its stack pointer. They are not stopped
    /// again until that changes.
    std::set<std::pair<pid_t, std::uintptr_t>> unsafe_sleepers_;
    std::string remarks_;
    /// The latest reason why a thread could not be used.
    std::string obstacle_ = "None of them runs, or can be woken";
};

enum Outcome : std::uint8_t { started, refused, changed };

/// The main function of the child that does the tracing.
[[noreturn]] void inject_and_exit(Injection&& injection, int report) {
    Outcome outcome = started;
    std::string text;
    try {
        text = injection.run();
    } catch (const std::exception& error) {
        outcome = dynamic_cast<const TargetChanged*>(&error) != nullptr ? changed : refused;
        text = error.what();
    }
    _exit(write(report, text.data(), text.size()) >= 0 ? outcome : refused);
}

}  // namespace

// A child does the tracing, out of reach of the terminal and of a signal to the command. So a
// thread is neither left stopped, nor has to recover by itself.
std::string inject(const Target& target, const ProcessImage& image, const std::string& library,
                   const protocol::CommandAddress& command) {
    Injection injection(target, image, library, command);
    std::array<int, 2> ends{};
    const pid_t tracer = pipe2(ends.data(), O_CLOEXEC) == 0 ? fork() : -1;
    if (tracer < 0) {
        throw std::system_error(errno, std::generic_category(), "cannot start a tracer");
    }
    if (tracer == 0) {
        setsid();
        sigset_t blocked;
        sigfillset(&blocked);
        sigdelset(&blocked, SIGALRM);
        sigprocmask(SIG_SETMASK, &blocked, nullptr);
        signal(SIGALRM, SIG_DFL);
        alarm(2 * search_timeout.count());
        inject_and_exit(std::move(injection), ends[1]);
    }
    close(ends[1]);
    const control::Descriptor report(ends[0]);
    std::array<char, PIPE_BUF> text{};
    TEMP_FAILURE_RETRY(read(report.get(), text.data(), text.size() - 1));
    int status = 0;
    TEMP_FAILURE_RETRY(waitpid(tracer, &status, 0));
    if (WIFSIGNALED(status)) {
        throw std::runtime_error(
            WTERMSIG(status) == SIGALRM
                ? "a thread of it did not respond, as in a frozen control group"
                : fmt::format("the child that traces it was killed: {}",
                              strsignal(WTERMSIG(status))));
    }
    if (WEXITSTATUS(status) == changed) {
        throw TargetChanged(text.data());
    }
    if (WEXITSTATUS(status) == refused) {
        throw std::runtime_error(text.data());
    }
    return text.data();
}

}  // namespace heapscope::attach
