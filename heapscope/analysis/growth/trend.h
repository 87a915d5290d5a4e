// What the tests say about one group of tracks, and whether that is more than luck.
#pragma once

#include <array>
#include <string_view>

#include "heapscope/analysis/growth/evidence.h"

namespace heapscope::growth {

/// Ordered from the most serious to the least.
enum class Verdict : std::uint8_t { growing, undecided, steady };

std::string_view verdict_name(Verdict verdict);

struct Trend {
    Evidence evidence;                   ///< the strongest, of the bytes or of the blocks
    Quantity quantity = &Change::bytes;  ///< blocks, if those rise
    double bytes_rate = 0;
    double blocks_rate = 0;
    bool exact_rate = false;  ///< the bytes repeat exactly, so their rate is no estimate
    bool may_be_free_list = false;
    std::optional<Survivors> survivors;
    std::uint32_t samples = 0;  ///< with the open end, if that counts for this group
    std::uint32_t busy_steps = 0;
    bool could_be_noise = true;
    bool could_imitate = false;  ///< it has risen, and still changes in the second half
    bool multiplies = false;
    double swing = 0;  ///< the range of its bytes
};

bool shows_a_rise(const Evidence& evidence);
/// Whether the evidence is enough for `growing` in a group without peers.
bool is_convincing(const Evidence& evidence);

/// The strongest evidence, with the rate of the most exact test that accounts for the second half.
Evidence test_curve(const Curve& curve);

Trend find_trend(const Series& series, std::span<const std::uint32_t> tracks);

/// Corrects for multiple comparisons: among many noisy groups, one will rise by chance. A group's
/// probability is multiplied by the number of its peers, which are the groups that show no rise but
/// are active enough to have looked like it.
class Peers {
public:
    void add_noise(const Trend& trend);

    Verdict verdict_on(const Trend& trend) const;
    /// The surprise that would make it growing.
    double surprise_needed(const Trend& trend) const;

private:
    static constexpr std::size_t classes = 64;

    double count_for(const Trend& trend) const;

    /// A histogram of the peers over the logarithms of their busy steps and of their swing. It has
    /// four classes for each doubling of the first, and one for each of the second.
    std::array<std::array<std::uint32_t, classes>, classes> counts_{};
    double with_survivors_ = 0;
    double multiplying_ = 0;
};

}  // namespace heapscope::growth
