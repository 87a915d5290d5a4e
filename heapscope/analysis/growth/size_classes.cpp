#include "heapscope/analysis/growth/size_classes.h"

#include <algorithm>
#include <cmath>

namespace heapscope::growth {

double smallest_request(double usable_size) {
    // glibc's sizes are 24, 40, 56 and so on. It adds 16 bytes where the rest of a free chunk would
    // be too small to keep. Other allocators have at least four classes for each doubling, and that
    // also covers the whole pages of glibc's largest blocks.
    const bool is_glibcs = std::fmod(usable_size, 16) == 8;
    const double width = is_glibcs ? 32 : std::max(16.0, std::floor(usable_size / 5));
    return std::max(0.0, usable_size - width + 1);
}

double rounding_after(const Series& series, const TrackList& tracks, double from) {
    double bytes = 0;
    for (const std::uint32_t index : tracks) {
        if (const Track& track = series.tracks[index]; track.is_preexisting()) {
            bytes -= gain_after(series, track.changes, &Change::blocks, from) *
                     (track.largest - track.smallest);
        }
    }
    return bytes;
}

}  // namespace heapscope::growth
