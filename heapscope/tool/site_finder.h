#pragma once

#include "heapscope/recorder/stacks/frame_walk.h"
#include "heapscope/recorder/stacks/full_unwind.h"
#include "heapscope/tool/session.h"
#include "heapscope/tool/valgrind.h"

namespace heapscope::tool {

/// The registers of a thread in a direct call.
struct CallerRegisters {
    std::uintptr_t instruction;
    std::uintptr_t stack_pointer;
    const std::uintptr_t* frame_pointer;
};

/// Finds out whom to charge for what a thread is doing.
class SiteFinder {
public:
    SiteFinder() : builder_(the_recorder->frames(), *the_options) {}

    /// Unwinds nothing while recording is off.
    recorder::SiteId site_of(ThreadId thread) {
        if (!the_recorder->is_recording()) {
            return recorder::SiteId::unrecorded;
        }
        if (caller == nullptr) {
            return site_of(unwind(thread), thread);
        }
        // The kernel maps nothing above 2^48 unless it is asked to, and Valgrind does not ask.
        recorder::SiteId site =
            cache_.find(caller->stack_pointer, caller->instruction | std::uint64_t{thread} << 48);
        if (site == recorder::SiteId::none) [[unlikely]] {
            site = walk(thread);
        } else if (verifies_) [[unlikely]] {
            verify(thread, site, true);
        }
        return site;
    }

    recorder::Stamp stamp_for(recorder::SiteId site, ThreadId thread) {
        return the_recorder->accounts().stamp_for(
            site, site == recorder::SiteId::unrecorded ? caller_tag(thread) : format::CallerTag{});
    }

    /// Call in a system call that makes memory usable.
    recorder::Mapper mapper_of(ThreadId thread, recorder::MappingKind kind);

    /// The thread's stack by the core's unwinder.
    const recorder::StackBuilder& unwind(ThreadId thread);

    void memory_replaced(Addr address, SizeT bytes);
    void forget_sites() { cache_.clear(); }
    void report_verification() const;

    /// Set during a direct call.
    const CallerRegisters* caller = nullptr;

private:
    recorder::SiteId site_of(const recorder::StackBuilder& builder, ThreadId thread,
                             std::uint8_t flags = 0);
    /// The result lasts until the next call.
    std::span<const Addr> trace(ThreadId thread, std::size_t room);
    recorder::SiteId walk(ThreadId thread);
    format::CallerTag caller_tag(ThreadId thread);
    bool is_in_preload(Addr code) const { return preload_begin_ <= code && code <= preload_last_; }
    recorder::FrameRule rule_at(Addr instruction, Addr stack_pointer, Addr frame_pointer,
                                Addr stack_end);
    void verify(ThreadId thread, recorder::SiteId site, bool was_cached);

    bool verifies_ = the_options->verify_stacks;
    recorder::StackCache cache_;
    recorder::StackBuilder builder_;
    WordMap<recorder::FrameRule> rules_;
    Vector<recorder::StackCache::Read> reads_;
    Vector<Addr> addresses_;
    /// The code of the allocation functions. All of memory until a full unwind has found it.
    Addr preload_begin_ = 0;
    Addr preload_last_ = ~Addr{0};
    recorder::StackVerifier verifier_;
};

inline constinit Immortal<SiteFinder> the_site_finder;

}  // namespace heapscope::tool
