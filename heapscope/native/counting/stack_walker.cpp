#include "heapscope/native/counting/stack_walker.h"

#include "heapscope/native/counting/recorder_guard.h"

namespace heapscope::native {
namespace {

using recorder::FrameId;
using recorder::FrameRule;
using recorder::SiteId;

/// Read before the recorder's tables are locked, since that can take seconds.
CodeDescription prepared_description;

/// Needs the recorder's tables.
FrameId add_prepared_frame(std::uintptr_t address) {
    const FrameId frame = the_recorder().frames().at(address);
    for (const Warning& warning : prepared_description.warnings) {
        // Another thread may have finished the files meanwhile.
        if (is_counting()) {
            the_recorder().warn(warning.code, warning.message);
        }
    }
    return frame;
}

SiteId site_of_built_stack(Thread& thread, std::uint8_t flags = 0) {
    const RecorderGuard guard(Parts::tables);
    return the_recorder().site_of(thread.builder, thread.number, flags);
}

/// Fits rules to the frames of one walk. Wrong call frame information must not make the profiler
/// read beyond the stack, so a rule that would is replaced by one that stops the walk.
class RuleFitter {
public:
    explicit RuleFitter(Thread& thread) : thread_(thread), frame_pointer_(&thread.frame_pointer) {}

    FrameRule fit(const StepRule& step, std::uintptr_t stack_pointer) {
        const FrameRule rule =
            step.kept_stack_pointer != 0 ? for_realigned(step, stack_pointer) : step.rule;
        if (rule.base == FrameRule::Base::other) {
            return rule;
        }
        const std::uintptr_t caller =
            (rule.base == FrameRule::Base::frame_pointer ? *frame_pointer_ : stack_pointer) +
            static_cast<std::uintptr_t>(rule.caller_offset);
        if (rule.saved_frame_pointer != 0) {
            frame_pointer_ =
                word_at(caller + static_cast<std::uintptr_t>(rule.saved_frame_pointer));
        }
        const std::uintptr_t link = caller + static_cast<std::uintptr_t>(rule.saved_return_address);
        return word_at(link) != nullptr && frame_pointer_ != nullptr
                   ? rule
                   : FrameRule{.frame = rule.frame};
    }

private:
    /// Null if it cannot be read.
    const std::uintptr_t* word_at(std::uintptr_t address) {
        return address % sizeof address == 0 && thread_.readable.contains(address)
                   ? reinterpret_cast<const std::uintptr_t*>(address)
                   : nullptr;
    }

    /// A plain rule that holds for this frame alone. What it depends on goes to the cache.
    FrameRule for_realigned(const StepRule& step, std::uintptr_t stack_pointer) {
        const std::uintptr_t frame = *frame_pointer_;
        const std::uintptr_t* kept =
            word_at(frame + static_cast<std::uintptr_t>(step.kept_stack_pointer));
        if (kept == nullptr || frame < stack_pointer || *kept <= frame ||
            *kept - stack_pointer > INT32_MAX) {
            return step.rule;
        }
        thread_.reads.push_back({frame_pointer_, frame});
        thread_.reads.push_back({kept, *kept});
        return {step.rule.frame, FrameRule::Base::stack_pointer,
                static_cast<std::int32_t>(*kept - stack_pointer),
                static_cast<std::int32_t>(frame - *kept)};
    }

    Thread& thread_;
    const std::uintptr_t* frame_pointer_;
};

}  // namespace

StackWalker::ReaderGuard::ReaderGuard(StackWalker& stack_walker) : stack_walker_(stack_walker) {
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state_);
    ++stack_walker_.waiting_threads_;
    pthread_mutex_lock(&stack_walker_.reader_lock_);
    --stack_walker_.waiting_threads_;
}

StackWalker::ReaderGuard::~ReaderGuard() {
    pthread_mutex_unlock(&stack_walker_.reader_lock_);
    pthread_setcancelstate(cancel_state_, nullptr);
    // There may be warnings about what was read.
    the_shared_recorder->write_if_free();
}

void StackWalker::yield_to_waiters() const {
    constexpr int most_naps = 100;
    for (int naps = 0; naps < most_naps && waiting_threads_ != 0; ++naps) {
        nap(100);
    }
}

FrameId StackWalker::ReaderGuard::frame_at(std::uintptr_t address) const {
    prepared_description = stack_walker_.reader_.describe(address);
    return add_prepared_frame(address);
}

SiteId StackWalker::site_by_options(Thread& thread, Caller caller) {
    if (!options_.heap) {
        return SiteId::ignored;
    }
    if (!uses_cache_) {
        return unwind(thread, caller);
    }
    const SiteId cached = cached_site(thread, caller);
    const SiteId site = cached != SiteId::none ? cached : walk(thread, caller);
    verifier_.compare(site, cached != SiteId::none, unwind(thread, caller));
    return site;
}

bool StackWalker::is_held_up() {
    constexpr std::uint64_t timeout_ns = 1'000'000'000;
    const timespec deadline = deadline_in(timeout_ns);
    before_locking();
    bool can_read = pthread_mutex_timedlock(&reader_lock_, &deadline) == 0;
    if (can_read) {
        can_read = rules_gate_.close(timeout_ns);
        rules_gate_.open();
        pthread_mutex_unlock(&reader_lock_);
    }
    after_unlocking();
    return !can_read || !the_shared_recorder->can_add_sites(this_thread.state, deadline);
}

SiteId StackWalker::mapping_site_of(Thread& thread, Caller caller, std::uint8_t site_flags) {
    catch_up_with_unloads(thread);
    if (!uses_cache_ || !build_by_rules(thread, caller)) {
        build_by_unwinding(thread, caller);
    }
    return site_of_built_stack(thread, site_flags);
}

SiteId StackWalker::walk(Thread& thread, Caller caller) {
    if (!build_by_rules(thread, caller)) {
        return unwind(thread, caller);
    }
    const SiteId site = site_of_built_stack(thread);
    thread.cache.add(thread.reads, site);
    return site;
}

bool StackWalker::build_by_rules(Thread& thread, Caller caller) {
    Walk result = Walk::lacks_rule;
    if (rules_gate_.try_enter()) {
        result = rules_.size() == 0 ? Walk::lacks_rule : follow_rules(thread, caller, false);
        rules_gate_.leave();
    }
    if (result == Walk::lacks_rule) {
        const ReaderGuard reading(*this);
        result = follow_rules(thread, caller, true);
    }
    return result == Walk::whole;
}

StackWalker::Walk StackWalker::follow_rules(Thread& thread, Caller caller, bool may_learn) {
    Walk if_stopped = Walk::needs_unwinder;
    RuleFitter fitter(thread);
    const auto rule_at = [&](std::uintptr_t instruction, std::uintptr_t stack_pointer,
                             std::uintptr_t /*frame_pointer*/) {
        const StepRule* step = known_rule(instruction);
        if (step == nullptr && !may_learn) {
            // Any frame will do to stop the walk.
            if_stopped = Walk::lacks_rule;
            return FrameRule{.frame = FrameId{0}};
        }
        step = step != nullptr ? step : &learn_rule(instruction);
        if_stopped = step->is_last ? Walk::whole : Walk::needs_unwinder;
        return fitter.fit(*step, stack_pointer);
    };
    const bool ended = walk_frames(start_of(thread, caller), rule_at, thread.builder, thread.reads);
    return ended && if_stopped != Walk::lacks_rule ? Walk::whole : if_stopped;
}

SiteId StackWalker::unwind(Thread& thread, Caller caller) {
    build_by_unwinding(thread, caller);
    return site_of_built_stack(thread);
}

void StackWalker::build_by_unwinding(Thread& thread, Caller caller) {
    const auto trace = [&](std::size_t room) {
        return reader_.unwind(reinterpret_cast<std::uintptr_t>(caller.return_address), room);
    };
    const auto frame_at = [&](std::uintptr_t return_address) {
        const StepRule* step = known_rule(return_address - 1);
        return (step != nullptr ? *step : learn_rule(return_address - 1)).rule.frame;
    };
    const ReaderGuard reading(*this);
    recorder::unwind_fully(options_.depth, trace, frame_at, thread.builder);
}

const StepRule* StackWalker::known_rule(std::uintptr_t address) {
    const StepRule* step = rules_.find(address);
    return step != nullptr && step->rule.frame != FrameId::none ? step : nullptr;
}

const StepRule& StackWalker::learn_rule(std::uintptr_t address) {
    prepared_description = reader_.describe(address);
    StepRule step = prepared_description.step;
    {
        const RecorderGuard guard(Parts::tables);
        step.rule.frame = add_prepared_frame(address);
    }
    rules_gate_.close();
    const StepRule& learnt = rules_[address] = step;
    rules_gate_.open();
    return learnt;
}

void StackWalker::handle_unloads() {
    if (handled_unloads_ < unloads_) {
        const ReaderGuard reading(*this);
        if (const std::uint64_t unloads = unloads_; handled_unloads_ != unloads) {
            for (const AddressRange range : reader_.find_unloaded()) {
                forget(range);
            }
            handled_unloads_ = unloads;
        }
    }
}

void StackWalker::catch_up_with_unloads(Thread& thread) {
    thread.seen_unloads = unloads_;
    handle_unloads();
    if (const std::uint64_t generation = code_generation_;
        std::exchange(thread.code_generation, generation) != generation) {
        thread.cache.clear();
    }
}

void StackWalker::forget(AddressRange range) {
    if (const RecorderGuard guard(Parts::tables);
        !the_recorder().frames().forget_code(range.begin, range.end)) {
        return;
    }
    rules_gate_.close();
    for (auto& [address, step] : rules_) {
        if (range.begin <= address && address < range.end) {
            step = {};
        }
    }
    rules_gate_.open();
    ++code_generation_;
}

// Other threads may have been reading the rules.
void StackWalker::after_fork_in_child() {
    rules_gate_.forget_readers();
    waiting_threads_ = 0;
    pthread_mutex_unlock(&reader_lock_);
}

void StackWalker::open_files() {
    const ReaderGuard reading(*this);
    reader_.open_files();
}

void StackWalker::report_verification() const {
    if (options_.verify_stacks) {
        verifier_.report();
    }
}

}  // namespace heapscope::native

namespace heapscope::host {

void describe_code(std::uintptr_t /*address*/, SymbolSink& sink) {
    const native::CodeDescription& code = native::prepared_description;
    sink.object(code.object, code.bias);
    sink.rust_name(code.rust_name);
    for (const native::SourceLocation& location : code.locations) {
        const bool is_hidden = !native::the_settings->options.show_below_main &&
                               recorder::is_below_main(location.function);
        sink.location(is_hidden ? recorder::below_main : location.function, location.file,
                      location.line);
    }
}

}  // namespace heapscope::host
