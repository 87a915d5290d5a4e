// The one model of a profile's code that every reader uses. It is made once, after loading:
//
//     frames --demangle, merge--> places --rules and guesses--> roles --> charged stacks
#pragma once

#include "heapscope/analysis/code/roles.h"
#include "heapscope/analysis/code/stack_index.h"

namespace heapscope::analysis {

class CodeModel : public StackIndex {
public:
    /// The profile must outlive the model. With `Identity::by_address`, stacks keep every frame
    /// that the unwinder gave.
    explicit CodeModel(const profile::Profile& profile, const CodeRules& rules = {},
                       Identity identity = Identity::by_line);

    const profile::Profile& profile() const { return profile_; }
    StackId stack_id(profile::SiteId site) const { return site_stacks_[profile::index_of(site)]; }
    const Stack& stack_of(profile::SiteId site) const { return stack(stack_id(site)); }
    /// Returns the site's stack with its own addresses. A shared place has only the first one seen.
    CallStack call_stack_of(profile::SiteId site) const;
    /// Whether `--ignore` or `--focus` was given.
    bool is_filtered() const { return is_filtered_; }
    /// Adds the stacks to another index, and returns each site's number there.
    std::vector<StackId> copy_stacks_to(StackIndex& index) const;

private:
    using FramePlaces = profile::Lists<profile::FrameId, PlaceId>;

    FramePlaces add_places(const CodeRules& rules);
    void add_stacks(const FramePlaces& frame_places, const CodeRules& rules);

    const profile::Profile& profile_;
    std::vector<StackId> site_stacks_;
    bool is_filtered_;
};

}  // namespace heapscope::analysis
