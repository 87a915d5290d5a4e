#include "heapscope/analysis/growth/pattern.h"

namespace heapscope::growth {
namespace {

struct Moves {
    double rises = 0;
    double falls = 0;
};

Moves moves_from(const Curve& curve, double from) {
    Moves moves;
    for (std::size_t i = 1; i < curve.points.size(); ++i) {
        (curve.change(i) > 0 ? moves.rises : moves.falls) += curve.points[i].at >= from ? 1 : 0;
    }
    return moves;
}

Pattern growing_pattern(const Curve& curve, const Evidence& evidence) {
    const auto [rises, falls] = moves_from(curve, evidence.since);
    if (evidence.is_geometric) {
        return Pattern::doubling;
    }
    if (evidence.test == Test::ages || (falls > 1 && falls > rises / 10)) {
        return Pattern::rising_floor;
    }
    if (evidence.since - evidence.period > curve.end / 4 && evidence.test != Test::pace) {
        return Pattern::late;
    }
    if (evidence.period > 1 || evidence.test == Test::pace) {
        return Pattern::periodic;
    }
    const double samples = static_cast<double>(curve.samples) * (1 - evidence.since / curve.end);
    return rises >= 0.75 * samples ? Pattern::linear : Pattern::irregular;
}

Pattern steady_pattern(const Curve& curve) {
    const auto [rises, falls] = moves_from(curve, 0);
    if (rises == 0) {
        return falls == 0 ? Pattern::level : Pattern::falling;
    }
    if (curve.points.back().at <= curve.end - curve.half_way() || (falls == 0 && rises > 2)) {
        return Pattern::warm_up;
    }
    if (falls == 0 || rises == 1) {
        return Pattern::jump;
    }
    return rises >= 3 * falls ? Pattern::sawtooth : Pattern::noise;
}

}  // namespace

std::string_view pattern_name(Pattern pattern) {
    static constexpr std::array<std::string_view, 15> names{
        "linear",       "periodic",  "doubling", "irregular",   "late",
        "rising-floor", "undecided", "transfer", "replacement", "warm-up",
        "jump",         "sawtooth",  "noise",    "falling",     "level"};
    static_assert(names.size() == static_cast<std::size_t>(Pattern::level) + 1);
    return names[static_cast<std::size_t>(pattern)];
}

Pattern pattern_of(const Series& series, const Changes& changes, const Trend& trend,
                   Verdict verdict) {
    if (verdict == Verdict::undecided) {
        return Pattern::undecided;
    }
    const bool in_blocks =
        verdict == Verdict::growing ? trend.quantity == &Change::blocks : trend.swing == 0;
    const Curve curve =
        Curve::of(changes, in_blocks ? &Change::blocks : &Change::bytes, series, trend.samples);
    return verdict == Verdict::growing ? growing_pattern(curve, trend.evidence)
                                       : steady_pattern(curve);
}

}  // namespace heapscope::growth
