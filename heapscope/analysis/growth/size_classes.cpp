#include "heapscope/analysis/growth/size_classes.h"

#include <algorithm>
#include <cmath>

namespace heapscope::growth {

double smallest_request(double usable_size) {
    // glibc's sizes are 24, 40, 56 and so on. It adds 16 bytes where the rest of a free chunk would
    // be too small to keep. Other allocators have at least four classes for each doubling.
    const bool is_glibcs = std::fmod(usable_size, 16) == 8;
    double width = is_glibcs ? 32 : std::max(16.0, std::floor(usable_size / 5));
    // From 128 KiB on, glibc maps whole pages and keeps 16 bytes of them for a header. A profile
    // does not give its page size, so allow for the largest wherever that fits.
    constexpr double largest_page = 64 << 10;
    if (usable_size > 2 * largest_page && std::fmod(usable_size + 16, largest_page) == 0) {
        width = std::max(width, largest_page);
    }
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
