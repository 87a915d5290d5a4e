#include "heapscope/analysis/code/model.h"

#include <algorithm>

#include "heapscope/analysis/code/demangle.h"
#include "heapscope/analysis/code/names.h"

namespace heapscope::analysis {
namespace {

using profile::index_of;

Place place_at(const profile::Profile& profile, const profile::Frame& frame,
               const profile::Location& location, Identity identity) {
    std::string_view symbol = profile.text(location.function);
    symbol = symbol == "???" ? "" : symbol;
    Place place{demangled(identity == Identity::by_address ? symbol : without_clone_suffix(symbol)),
                std::string(profile.text(location.file)), location.line,
                std::string(profile.text(frame.object)), frame.address};
    place.symbol = place.function == symbol ? "" : symbol;
    return place;
}

}  // namespace

CodeModel::CodeModel(const profile::Profile& profile, const CodeRules& rules, Identity identity)
    : StackIndex(identity),
      profile_(profile),
      is_filtered_(!rules.ignore.empty() || !rules.focus.empty()) {
    add_stacks(add_places(rules), rules);
}

CallStack CodeModel::call_stack_of(profile::SiteId site) const {
    CallStack stack = call_stack(stack_id(site));
    std::size_t level = 0;
    for (const profile::FrameId frame : profile_.stacks[profile_.site(site).stack]) {
        const std::size_t end =
            std::min(level + profile_.locations[frame].size(), stack.places.size());
        for (; level < end; ++level) {
            stack.places[level].address = profile_.frames[index_of(frame)].address;
        }
    }
    return stack;
}

std::vector<StackId> CodeModel::copy_stacks_to(StackIndex& index) const {
    StackCopier copier(*this, index);
    std::vector<StackId> copies(site_stacks_.size());
    std::ranges::transform(site_stacks_, copies.begin(),
                           [&](StackId id) { return copier.copy(id); });
    return copies;
}

CodeModel::FramePlaces CodeModel::add_places(const CodeRules& rules) {
    FramePlaces frame_places;
    std::vector<RuleMatches> matches;
    std::vector<PlaceId> ids;
    for (std::size_t i = 0; i < profile_.frames.size(); ++i) {
        ids.clear();
        for (const auto& location : profile_.locations[static_cast<profile::FrameId>(i)]) {
            const Place place = place_at(profile_, profile_.frames[i], location, identity());
            ids.push_back(add(place));
            matches.resize(places().size());
            matches[index_of(ids.back())].add(place, rules);
        }
        frame_places.add(ids);
    }
    guess_roles(changeable_places());
    for (std::size_t i = 0; i < matches.size(); ++i) {
        matches[i].apply(changeable_places()[i], rules);
    }
    return frame_places;
}

void CodeModel::add_stacks(const FramePlaces& frame_places, const CodeRules& rules) {
    std::vector<PlaceId> ids;
    site_stacks_.reserve(profile_.sites.size());
    for (const profile::Site& site : profile_.sites) {
        ids.clear();
        for (const profile::FrameId frame : profile_.stacks[site.stack]) {
            ids.insert(ids.end(), frame_places[frame].begin(), frame_places[frame].end());
        }
        // Beyond the loader's entry point, the unwinder takes the program's arguments for frames.
        const auto outermost = std::find_if(
            ids.rbegin(), ids.rend(), [&](PlaceId id) { return place(id).role != Role::unknown; });
        if (identity() == Identity::by_line && outermost != ids.rend()) {
            ids.erase(outermost.base(), ids.end());
        }
        if (ids.empty()) {
            Place stand_in{site.below_threshold ? "(below Massif's threshold)"
                           : site.unrecorded    ? "(no stack recorded)"
                                                : "(no stack)"};
            RuleMatches matches;
            matches.add(stand_in, rules);
            matches.apply(stand_in, rules);
            ids.push_back(add(stand_in));
        }
        site_stacks_.push_back(add(ids));
    }
}

}  // namespace heapscope::analysis
