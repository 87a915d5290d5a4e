#include "heapscope/tool/site_finder.h"

#include "heapscope/recorder/messages.h"
#include "heapscope/tool/core.h"
#include "heapscope/tool/debug_info/gaps.h"
#include "heapscope/tool/frame_rules.h"
#include "heapscope/tool/segments.h"

namespace heapscope::tool {

using recorder::SiteId;

namespace {

recorder::FrameId frame_at(Addr address) {
    return the_recorder->frames().at(address);
}

bool is_in_c_library(Addr code) {
    return is_in_library(code, {"libc.so", "libc-2.", "libpthread"});
}

}  // namespace

std::span<const Addr> SiteFinder::trace(ThreadId thread, std::size_t room) {
    Addr* addresses = addresses_.spare(room);
    return {addresses,
            VG_(get_StackTrace)(thread, addresses, static_cast<UInt>(room), nullptr, nullptr, 0)};
}

const recorder::StackBuilder& SiteFinder::unwind(ThreadId thread) {
    recorder::unwind_fully(
        the_options->depth, [&](std::size_t room) { return trace(thread, room); }, frame_at,
        builder_);
    return builder_;
}

SiteId SiteFinder::site_of(const recorder::StackBuilder& builder, ThreadId thread,
                           std::uint8_t flags) {
    if (!builder.ignored()) {
        debug_info::warn_of_gaps_in(builder.stack());
    }
    return the_recorder->site_of(builder, thread, flags);
}

// As in native mode, the stack begins at the call of `mmap` or `pthread_create`.
recorder::Mapper SiteFinder::mapper_of(ThreadId thread, recorder::MappingKind kind) {
    const auto trace_callers = [&](std::size_t room) {
        constexpr std::size_t most_library_frames = 4;
        std::span<const Addr> addresses = trace(thread, room + most_library_frames);
        for (std::size_t dropped = 0;
             dropped < most_library_frames && addresses.size() > 1 && is_in_c_library(addresses[0]);
             ++dropped) {
            addresses = addresses.subspan(1);
        }
        return addresses;
    };
    if (!the_recorder->is_recording()) {
        const std::span<const Addr> callers = trace_callers(1);
        return {SiteId::unrecorded, callers.empty() ? 0 : callers[0]};
    }
    recorder::unwind_fully(the_options->depth, trace_callers, frame_at, builder_);
    return {site_of(builder_, thread, site_flag_of(kind))};
}

#if HS_KNOWS_GUEST
namespace {

/// The end of the readable stack, or 0 if the stack pointer is not in a known one.
Addr stack_end_of(ThreadId thread, Addr stack_pointer) {
    Addr lowest = 0;
    Addr highest = VG_(thread_get_stack_max)(thread);
    VG_(stack_limits)(stack_pointer, &lowest, &highest);
    return highest > stack_pointer ? VG_PGROUNDUP(highest) - sizeof(Addr) : 0;
}

}  // namespace

recorder::FrameRule SiteFinder::rule_at(Addr instruction, Addr stack_pointer, Addr frame_pointer,
                                        Addr stack_end) {
    if (const recorder::FrameRule* known = rules_.find(instruction)) {
        return *known;
    }
    recorder::FrameRule rule =
        learn_frame_rule(instruction, stack_pointer, frame_pointer, stack_end);
    rule.frame = the_recorder->frames().at(instruction);
    return rules_[instruction] = rule;
}
#endif

format::CallerTag SiteFinder::caller_tag(ThreadId thread) {
#if HS_KNOWS_GUEST
    if (caller != nullptr) {
        const recorder::FrameRule* rule = rules_.find(caller->instruction);
        if (rule != nullptr && rule->base != recorder::FrameRule::Base::other) [[likely]] {
            // The frame is that of the replacement, which is running, so its return address is
            // there.
            const Addr base = rule->base == recorder::FrameRule::Base::frame_pointer
                                  ? *caller->frame_pointer
                                  : caller->stack_pointer;
            const Addr call = *reinterpret_cast<const Addr*>(base + rule->caller_offset +
                                                             rule->saved_return_address) -
                              1;
            if (!is_in_preload(call)) [[likely]] {
                return format::tag_of(call);
            }
        } else if (const Addr stack_end = stack_end_of(thread, caller->stack_pointer)) {
            rule_at(caller->instruction, caller->stack_pointer, *caller->frame_pointer, stack_end);
        }
    }
#endif
    // Some replacements call another, as that of posix_memalign does.
    std::array<Addr, recorder::usual_allocation_frames> addresses{};
    VG_(get_StackTrace)(thread, addresses.data(), addresses.size(), nullptr, nullptr, 0);
    if (const NSegment* code =
            preload_begin_ == 0 ? VG_(am_find_nsegment)(addresses[0]) : nullptr) {
        preload_begin_ = code->start;
        preload_last_ = code->end;
    }
    const auto* call = std::ranges::find_if(addresses, [&](Addr at) { return !is_in_preload(at); });
    return call != addresses.end() ? format::tag_of(*call) : format::CallerTag::unknown;
}

SiteId SiteFinder::walk(ThreadId thread) {
#if HS_KNOWS_GUEST
    const Addr stack_end = stack_end_of(thread, caller->stack_pointer);
    const auto rules = [&](Addr instruction, Addr stack_pointer, Addr frame_pointer) {
        return rule_at(instruction, stack_pointer, frame_pointer, stack_end);
    };
    if (stack_end != 0 && VG_(clo_merge_recursive_frames) == 0 &&
        recorder::walk_frames(
            {caller->instruction, caller->stack_pointer, caller->frame_pointer, stack_end}, rules,
            builder_, reads_)) {
        const SiteId site = site_of(builder_, thread);
        cache_.add(reads_, site);
        if (verifies_) {
            verify(thread, site, false);
        }
        return site;
    }
#endif
    return site_of(unwind(thread), thread);
}

void SiteFinder::verify(ThreadId thread, SiteId site, bool was_cached) {
    if (verifier_.compare(site, was_cached, the_recorder->site_of(unwind(thread), thread))) {
        recorder::print_message("a cached stack differs from this full unwind:");
        VG_(get_and_pp_StackTrace)(thread, static_cast<UInt>(the_options->depth));
    }
}

void SiteFinder::report_verification() const {
    if (verifies_) {
        verifier_.report();
    }
}

void SiteFinder::memory_replaced(Addr address, SizeT bytes) {
    if (the_recorder->frames().forget_code(address, address + bytes)) {
        rules_.clear();
        cache_.clear();
    }
}

}  // namespace heapscope::tool
