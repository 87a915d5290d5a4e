#pragma once

#include <algorithm>
#include <array>
#include <bit>

#include "heapscope/format/state.h"

namespace heapscope::recorder {

/// Spaces automatic snapshots, timed snapshots and samples evenly. It lays a grid over time for
/// each of the three, and admits one state for each cell. Cell widths are powers of two, so a
/// coarser grid keeps a subset of what a finer one kept.
class HistoryGrid {
public:
    static bool governs(format::StateKind kind, std::uint64_t flags) {
        return kind == format::StateKind::automatic || kind == format::StateKind::timed ||
               (flags & format::state_flag::sample) != 0;
    }

    /// Call for each snapshot that the grid governs, in order.
    bool admit(format::StateKind kind, const format::Gauges& gauges) {
        const bool timed = kind != format::StateKind::automatic;
        Axis& axis = axes_[kind == format::StateKind::checkpoint ? 2 : (timed ? 1 : 0)];
        const auto time = static_cast<std::uint64_t>(
            gauges[timed ? format::Gauge::wall_us : format::Gauge::time]);
        // The coarsest level at which this time is in another cell than the last.
        const auto apart = axis.admitted == 0
                               ? max_level
                               : static_cast<unsigned>(std::bit_width(time ^ axis.last_time));
        if (apart < axis.level) {
            return false;
        }
        axis.last_time = time;
        ++axis.admitted;
        ++axis.by_level[apart];
        return true;
    }

    /// Widens the cells until about half of the admitted snapshots of the commonest kind would go.
    /// False if there are too few to halve.
    bool coarsen() {
        Axis& axis = *std::ranges::max_element(axes_, {}, &Axis::admitted);
        if (axis.admitted <= 2) {
            return false;
        }
        for (std::uint64_t dropped = 0; 3 * dropped < axis.admitted; ++axis.level) {
            dropped += axis.by_level[axis.level];
        }
        return true;
    }

    /// Forgets the snapshots and keeps the cell widths.
    void rewind() {
        for (Axis& axis : axes_) {
            axis = {.level = axis.level};
        }
    }

private:
    static constexpr unsigned max_level = 65;

    struct Axis {
        unsigned level = 0;  ///< cells are 2 ^ (level - 1) wide; level 0 admits all
        std::uint64_t last_time = 0;
        std::uint64_t admitted = 0;
        std::array<std::uint64_t, max_level + 1> by_level{};
    };

    std::array<Axis, 3> axes_;
};

}  // namespace heapscope::recorder
