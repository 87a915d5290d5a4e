#pragma once

#include "heapscope/native/counting/caller.h"
#include "heapscope/native/counting/readers_gate.h"
#include "heapscope/native/counting/threads.h"
#include "heapscope/native/session.h"
#include "heapscope/native/symbol_reader.h"
#include "heapscope/recorder/stacks/full_unwind.h"

namespace heapscope::native {

/// Finds out whom to charge for what a thread is doing: by the thread's cache, else by known frame
/// rules, else by libunwind. The symbol reader serves one thread at a time, and only threads that
/// need it wait for it. Its lock comes before the recorder's.
class StackWalker {
public:
    explicit StackWalker(const SymbolReader& reader) : reader_(reader) {}

    recorder::SiteId site_of(Thread& thread, Caller caller) {
        if (thread.seen_unloads != unloads_.load(std::memory_order_acquire)) [[unlikely]] {
            catch_up_with_unloads(thread);
        }
        if (!is_plain_) [[unlikely]] {
            return site_by_options(thread, caller);
        }
        const recorder::SiteId site = cached_site(thread, caller);
        return site != recorder::SiteId::none ? site : walk(thread, caller);
    }

    /// The site if the thread's cache has it, else `none`.
    recorder::SiteId known_site(Thread& thread, Caller caller) const {
        if (thread.seen_unloads != unloads_.load(std::memory_order_acquire)) [[unlikely]] {
            return recorder::SiteId::none;
        }
        return cached_site(thread, caller);
    }

    /// For a mapping or a thread's stack. These calls are slow anyway, so there is no cache.
    recorder::SiteId mapping_site_of(Thread& thread, Caller caller, std::uint8_t site_flags);

    /// Whether a lock that a walk needs stays taken for a second. A garbage collector may have
    /// stopped its holder with a signal, and be the caller.
    bool is_held_up();

    /// The right to call the symbol reader, and to change the rules and the frames.
    class ReaderGuard {
    public:
        explicit ReaderGuard(StackWalker& stack_walker);
        ~ReaderGuard();
        ReaderGuard(const ReaderGuard&) = delete;
        ReaderGuard& operator=(const ReaderGuard&) = delete;

        /// Needs the recorder's tables.
        recorder::FrameId frame_at(std::uintptr_t address) const;

    private:
        StackWalker& stack_walker_;
        int cancel_state_ = 0;
    };

    /// Call between the steps of a long task. A mutex is not fair, so whoever takes it again at
    /// once would keep the others waiting throughout.
    void yield_to_waiters() const;

    /// For a thread that has parts of the recorder, which the reader's holder may be waiting for.
    /// So it gives up after a moment, and then `work` is not done.
    template <typename Work>
    void if_reader_is_free(Work work) {
        constexpr std::uint64_t timeout_ns = 100'000'000;
        const timespec deadline = deadline_in(timeout_ns);
        if (pthread_mutex_timedlock(&reader_lock_, &deadline) == 0) {
            int cancel_state = 0;
            pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
            work();
            pthread_mutex_unlock(&reader_lock_);
            pthread_setcancelstate(cancel_state, nullptr);
        }
    }

    /// Forgets the code that has been unloaded. Call it without a lock.
    void handle_unloads();

    /// Call after code may have been unmapped, and before other code can take its place.
    void note_unload() { ++unloads_; }

    /// Call before the process gives up its rights or its view of the files.
    void open_files();

    const SymbolReader& reader() const { return reader_; }
    void report_verification() const;

    void before_fork() { pthread_mutex_lock(&reader_lock_); }
    void after_fork_in_parent() { pthread_mutex_unlock(&reader_lock_); }
    void after_fork_in_child();

private:
    enum class Walk : std::uint8_t { whole, lacks_rule, needs_unwinder };

    static recorder::WalkStart start_of(Thread& thread, Caller caller) {
        thread.frame_pointer = caller.frame_pointer();
        return {reinterpret_cast<std::uintptr_t>(caller.return_address) - 1, caller.stack_pointer(),
                &thread.frame_pointer, UINTPTR_MAX};
    }

    static recorder::SiteId cached_site(Thread& thread, Caller caller) {
        const recorder::WalkStart start = start_of(thread, caller);
        return thread.cache.find(start.stack_pointer, start.instruction);
    }

    recorder::SiteId site_by_options(Thread& thread, Caller caller);
    recorder::SiteId walk(Thread& thread, Caller caller);
    Walk follow_rules(Thread& thread, Caller caller, bool may_learn);
    /// These leave the stack in the thread's builder. The first is false if it could not.
    bool build_by_rules(Thread& thread, Caller caller);
    void build_by_unwinding(Thread& thread, Caller caller);
    recorder::SiteId unwind(Thread& thread, Caller caller);
    const StepRule* known_rule(std::uintptr_t address);
    const StepRule& learn_rule(std::uintptr_t address);
    void catch_up_with_unloads(Thread& thread);
    void forget(AddressRange range);

    const protocol::Options& options_ = the_settings->options;
    const bool uses_cache_ = Caller::has_registers && options_.fast_paths;
    const bool is_plain_ = uses_cache_ && options_.heap && !options_.verify_stacks;
    std::atomic<std::uint64_t> unloads_ = 0;
    const SymbolReader& reader_;

    alignas(64) pthread_mutex_t reader_lock_ = PTHREAD_MUTEX_INITIALIZER;
    std::atomic<int> waiting_threads_ = 0;
    /// The rules change under the reader's lock with this closed, so either is enough to read them.
    ReadersGate rules_gate_;
    WordMap<StepRule> rules_;
    std::atomic<std::uint64_t> handled_unloads_ = 0;
    std::atomic<std::uint64_t> code_generation_ = 0;
    recorder::StackVerifier verifier_;
};

inline constinit Immortal<StackWalker> the_stack_walker;

}  // namespace heapscope::native
