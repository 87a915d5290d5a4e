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

/// A curve needs at least two points.
inline constexpr std::size_t fewest_steps_to_plot = 2;

/// Plots the steps of the named series, or by default of the longest. If there is no such series,
/// it plots by time.
Plot plot_of(const profile::Profile& profile, const std::optional<std::string>& series = {});

/// Plots every state, so that the peak and the final state are included.
Plot plot_by_time(const profile::Profile& profile);

/// The resident size without the profiler's share, on the axis of `heap`, which is the same
/// profile's by step or by time. It has no layers unless two states on that axis were measured.
Plot plot_resident(const profile::Profile& profile, const Plot& heap,
                   const std::optional<std::string>& series);

/// The recorded blocks, and the rest of the whole heap above them. It goes by the wall clock, which
/// also runs before recording starts.
Plot plot_whole_heap(const profile::Profile& profile);

/// Downsamples sorted points to about `most`. It keeps the first point and, from each of several
/// equal intervals, the lowest, the highest and the last, so that no spike or plateau is lost.
std::vector<PlotPoint> thinned(std::span<const PlotPoint> points, std::size_t most);

/// What a process's bytes stand for: `Live heap, in requested bytes`, or mapped pages.
std::string subject_of(const profile::Process& process, const profile::Capabilities& has);

}  // namespace heapscope::analysis
