// Which function, file and line a site is charged to.
#pragma once

#include "heapscope/analysis/place.h"
#include "heapscope/profile/profile.h"

namespace heapscope::analysis {

struct CallStack {
    /// Every frame, innermost first. Never empty: a site without frames has one that says why.
    std::vector<Place> places;
    /// The position of the place that the site is charged to.
    std::size_t origin = 0;

    const Place& site() const { return places[origin]; }
};

/// One level of a stack, by reference into its profile.
struct Level {
    profile::FrameId frame{};
    std::uint32_t location = 0;
};

/// Charges a site to its innermost frame outside the language runtimes, the system headers and
/// the user's own allocation functions. It remembers its answers, so keep one for each profile,
/// and use it from one thread.
class Attribution {
public:
    /// Beyond the loader's entry point, the unwinder takes the program's arguments for frames.
    enum class StrayFrames : std::uint8_t { drop, keep };

    explicit Attribution(const profile::Profile& profile, std::vector<std::string> alloc_fns = {},
                         StrayFrames stray_frames = StrayFrames::drop);

    CallStack stack_of(profile::SiteId site);

    /// The same without copying text: fills `levels`, which may stay empty, and returns the
    /// origin's position.
    std::size_t levels_of(profile::SiteId site, std::vector<Level>& levels);
    Place place_of(Level level) const;
    /// What stands in for the frames of a site that has none.
    Place placeholder_of(profile::SiteId site) const;

private:
    enum class Role : std::uint8_t { unknown, program, runtime, alloc_fn, nowhere };

    Role role_of(Level level);

    const profile::Profile& profile_;
    std::vector<std::string> alloc_fns_;
    StrayFrames stray_frames_;
    std::vector<std::vector<Role>> roles_;  ///< by frame and location
};

}  // namespace heapscope::analysis
