// The curves of a graph, apart from how it is drawn.
#pragma once

#include "heapscope/profile/profile.h"

namespace heapscope::analysis {

/// From `x` until the next point, the size is `bytes`.
struct PlotPoint {
    std::int64_t x = 0;
    std::int64_t bytes = 0;
};

struct PlotLayer {
    std::string label;
    std::vector<PlotPoint> points;
};

enum class Axis : std::uint8_t { step, time, wall_us };

struct Plot {
    Axis axis = Axis::time;
    std::string series;     ///< on the step axis
    std::string time_unit;  ///< on the time axis
    std::string subject;    ///< what the sizes are of
    /// The lowest first. None if there is nothing to draw.
    std::vector<PlotLayer> layers;
    /// If set, the layers are samples to be joined by a line, and the axis runs on to here.
    std::optional<std::int64_t> line_until;
};

/// One step makes no curve.
inline constexpr std::size_t fewest_steps_to_plot = 2;

/// By step over the named series, or by default the longest; by time if there is no such series.
Plot plot_of(const profile::Profile& profile, const std::optional<std::string>& series = {});

/// Over every state, so that the peak and the final one are in it.
Plot plot_by_time(const profile::Profile& profile);

/// The resident size without the profiler's share, on the axis of `heap`, which is the same
/// profile's by step or by time. It has no layers unless two states on that axis were measured.
Plot plot_resident(const profile::Profile& profile, const Plot& heap,
                   const std::optional<std::string>& series);

/// The recorded blocks, and the rest of the whole heap above them. It goes by the wall clock, which
/// also runs before recording starts.
Plot plot_whole_heap(const profile::Profile& profile);

/// About `most` of the points, which must be in order: the first, and of each of equal stretches of
/// the axis the lowest, the highest and the last. So neither a spike nor a plateau is lost.
std::vector<PlotPoint> thinned(std::span<const PlotPoint> points, std::size_t most);

/// What a process's bytes stand for: `Live heap, in requested bytes`, or mapped pages.
std::string subject_of(const profile::Process& process, const profile::Capabilities& has);

}  // namespace heapscope::analysis
