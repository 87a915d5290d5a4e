#include <vector>

#include "heapscope/analysis/growth/shapes.h"

namespace heapscope::growth {
namespace {

/// Fewer changes than this repeat by accident.
constexpr std::size_t min_changes = 6;

/// Whether the changes `a` and `b` places from the end have the same size and the same gap before.
bool same_change(std::span<const Point> points, std::size_t a, std::size_t b) {
    const std::size_t i = points.size() - 1 - a;
    const std::size_t j = points.size() - 1 - b;
    return points[i].value - points[i - 1].value == points[j].value - points[j - 1].value &&
           points[i].at - points[i - 1].at == points[j].at - points[j - 1].at;
}

struct Repetition {
    std::size_t changes = 0;
    std::size_t period = 0;
};

/// The longest run of last changes that goes round at least twice, by the prefix function.
Repetition final_repetition(std::span<const Point> points) {
    std::vector<std::size_t> border(points.size() - 1);
    Repetition longest;
    for (std::size_t i = 1; i < border.size(); ++i) {
        std::size_t length = border[i - 1];
        while (length > 0 && !same_change(points, i, length)) {
            length = border[length - 1];
        }
        border[i] = length + (same_change(points, i, length) ? 1 : 0);
        const std::size_t period = i + 1 - border[i];
        if (border[i] >= period) {
            longest = {i + 1, period};
        }
    }
    return longest;
}

}  // namespace

std::optional<Trend> cycle_trend(const Curve& curve) {
    const auto points = curve.points;
    if (points.size() <= min_changes) {
        return std::nullopt;
    }
    const auto [changes, period] = final_repetition(points);
    if (changes < min_changes || period < 2) {
        return std::nullopt;
    }
    const Point& first = points[points.size() - 1 - changes];
    const Point& round_before = points[points.size() - 1 - period];
    const double length = points.back().at - round_before.at;
    if (first.at > curve.half_way() || curve.end - points.back().at > length) {
        return std::nullopt;
    }
    const double gain = points.back().value - round_before.value;
    if (gain <= 0) {
        return Trend{.pattern = gain == 0 ? Pattern::sawtooth : Pattern::falling};
    }
    return Trend{.pattern = Pattern::periodic,
                 .evidence = Evidence::exact,
                 .rate = gain / length,
                 .since = first.at};
}

}  // namespace heapscope::growth
