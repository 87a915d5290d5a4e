#include "heapscope/tool/site_finder.h"

#include "heapscope/recorder/advice.h"
#include "heapscope/recorder/messages.h"
#include "heapscope/tool/core.h"
#include "heapscope/tool/frame_rules.h"

namespace heapscope::tool {

using recorder::SiteId;

const recorder::StackBuilder& SiteFinder::unwind(ThreadId thread) {
    for (auto room = static_cast<UInt>(the_options->depth) + recorder::usual_allocation_frames;;
         room *= 2) {
        Addr* addresses = addresses_.spare(room);
        const UInt count = VG_(get_StackTrace)(thread, addresses, room, nullptr, nullptr, 0);
        builder_.reset();
        const bool wants_more = std::all_of(addresses, addresses + count, [&](Addr address) {
            return builder_.add(the_recorder->frames().at(address));
        });
        if (!wants_more || count < room || room > recorder::most_unwound_frames) {
            return builder_;
        }
    }
}

SiteId SiteFinder::walk(ThreadId thread) {
#if HS_FAST_PATHS
    Addr lowest = 0;
    Addr highest = VG_(thread_get_stack_max)(thread);
    VG_(stack_limits)(caller->stack_pointer, &lowest, &highest);
    const Addr stack_end = VG_PGROUNDUP(highest) - sizeof(Addr);
    const auto rule_at = [&](Addr instruction, Addr stack_pointer, Addr frame_pointer) {
        if (const recorder::FrameRule* known = rules_.find(instruction)) {
            return *known;
        }
        recorder::FrameRule rule =
            learn_frame_rule(instruction, stack_pointer, frame_pointer, stack_end);
        rule.frame = the_recorder->frames().at(instruction);
        return rules_[instruction] = rule;
    };
    if (highest > caller->stack_pointer && VG_(clo_merge_recursive_frames) == 0 &&
        recorder::walk_frames(
            {caller->instruction, caller->stack_pointer, caller->frame_pointer, stack_end}, rule_at,
            builder_, reads_)) {
        const SiteId site = the_recorder->site_of(builder_, thread);
        cache_.add(reads_, site);
        if (verifies_) {
            verify(thread, site);
        }
        return site;
    }
#endif
    return the_recorder->site_of(unwind(thread), thread);
}

void SiteFinder::verify(ThreadId thread, SiteId site) {
    ++verified_;
    if (site != the_recorder->site_of(unwind(thread), thread) && wrong_++ == 0) {
        recorder::print_message("a cached stack differs from this full unwind:");
        VG_(get_and_pp_StackTrace)(thread, static_cast<UInt>(the_options->depth));
    }
}

void SiteFinder::report_verification() const {
    if (verifies_) {
        recorder::report_verification(verified_, hits_, wrong_);
    }
}

void SiteFinder::memory_replaced(Addr address, SizeT bytes) {
    if (the_recorder->frames().forget_code(address, address + bytes)) {
        rules_.clear();
        cache_.clear();
    }
}

}  // namespace heapscope::tool
