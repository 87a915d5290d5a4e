#include "heapscope/analysis/attribution.h"

#include <algorithm>

#include "heapscope/analysis/runtime_code.h"
#include "heapscope/base/glob.h"

namespace heapscope::analysis {

using profile::index_of;

Attribution::Attribution(const profile::Profile& profile, std::vector<std::string> alloc_fns,
                         StrayFrames stray_frames)
    : profile_(profile), alloc_fns_(std::move(alloc_fns)), stray_frames_(stray_frames) {}

CallStack Attribution::stack_of(profile::SiteId site) {
    std::vector<Level> levels;
    CallStack stack{.origin = levels_of(site, levels)};
    for (const Level level : levels) {
        stack.places.push_back(place_of(level));
    }
    if (levels.empty()) {
        stack.places.push_back(placeholder_of(site));
    }
    return stack;
}

std::size_t Attribution::levels_of(profile::SiteId site, std::vector<Level>& levels) {
    levels.clear();
    for (const profile::FrameId frame : profile_.stacks[profile_.site(site).stack]) {
        for (std::uint32_t i = 0; i < profile_.locations[frame].size(); ++i) {
            levels.push_back({frame, i});
        }
    }
    const auto outermost = std::find_if(levels.rbegin(), levels.rend(), [&](Level level) {
        return role_of(level) != Role::nowhere;
    });
    if (stray_frames_ == StrayFrames::drop && outermost != levels.rend()) {
        levels.erase(outermost.base(), levels.end());
    }
    // All that a wrapper calls is part of it, so the search begins behind the outermost one.
    std::size_t first = 0;
    for (std::size_t i = 0; !alloc_fns_.empty() && i < levels.size(); ++i) {
        if (role_of(levels[i]) == Role::alloc_fn) {
            first = std::min(i + 1, levels.size() - 1);
        }
    }
    for (std::size_t i = first; i < levels.size(); ++i) {
        if (role_of(levels[i]) == Role::program) {
            return i;
        }
    }
    return first;
}

Place Attribution::place_of(Level level) const {
    const profile::Frame& frame = profile_.frames[index_of(level.frame)];
    const profile::Location& location = profile_.locations[level.frame][level.location];
    const std::string_view function = profile_.text(location.function);
    return {std::string(function == "???" ? "" : function),
            std::string(profile_.text(location.file)), location.line,
            std::string(profile_.text(frame.object)), frame.address};
}

Place Attribution::placeholder_of(profile::SiteId site) const {
    return {.function =
                profile_.site(site).below_threshold ? "(below Massif's threshold)" : "(no stack)"};
}

Attribution::Role Attribution::role_of(Level level) {
    roles_.resize(profile_.frames.size());
    std::vector<Role>& roles = roles_[index_of(level.frame)];
    roles.resize(profile_.locations[level.frame].size());
    Role& role = roles[level.location];
    if (role == Role::unknown) {
        const Place place = place_of(level);
        if (place.function.empty() && place.file.empty() && place.object.empty()) {
            role = Role::nowhere;
        } else if (std::any_of(alloc_fns_.begin(), alloc_fns_.end(),
                               [&](const std::string& pattern) {
                                   return function_matches(pattern, place.function);
                               })) {
            role = Role::alloc_fn;
        } else {
            role = is_runtime_code(place) ? Role::runtime : Role::program;
        }
    }
    return role;
}

}  // namespace heapscope::analysis
