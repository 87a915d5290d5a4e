#include "heapscope/report/growth/routes.h"

#include <algorithm>

#include "heapscope/report/growth/words.h"

namespace heapscope::report {
namespace {

using growth::Route;

/// Returns the length of the routes' common prefix.
std::size_t shared_names(const Route& one, const Route& other) {
    return std::ranges::mismatch(one, other).in1 - one.begin();
}

/// Describes a route by two names: that at `first`, where the routes' common prefix ends, and that
/// at `last`, where it differs from its most similar route.
std::string describe_route(const Route& route, std::size_t first, std::size_t last) {
    const auto name = [&](std::size_t i) -> std::string {
        if (i >= route.size()) {
            return "with no further caller";
        }
        return i > 0 ? "from " + route[i] : route[i].empty() ? "directly" : "via " + route[i];
    };
    return name(first) + (last > first + 1 ? " ..." : "") + (last > first ? " " + name(last) : "");
}

}  // namespace

std::vector<std::string> describe_routes(const growth::Cause& cause,
                                         const growth::Summary& process) {
    constexpr std::size_t most_routes = 8;
    if (cause.routes.size() < 2) {
        return {};
    }
    // They are sorted, so the most similar one is always a neighbour.
    const std::size_t first =
        shared_names(cause.routes.begin()->first, cause.routes.rbegin()->first);
    std::vector<std::pair<double, std::string>> parts;
    std::size_t with_previous = 0;
    for (auto next = cause.routes.begin(); next != cause.routes.end();) {
        const auto& [route, rate] = *next++;
        const std::size_t with_next =
            next == cause.routes.end() ? 0 : shared_names(route, next->first);
        parts.emplace_back(rate, describe_route(route, first, std::max(with_previous, with_next)));
        with_previous = with_next;
    }
    std::ranges::stable_sort(parts, [](const auto& a, const auto& b) { return a.first > b.first; });
    for (; parts.size() > most_routes; parts.pop_back()) {
        parts[most_routes - 1] = {parts[most_routes - 1].first + parts.back().first,
                                  "in other ways"};
    }
    std::vector<std::string> lines;
    lines.reserve(parts.size());
    for (const auto& [rate, turns] : parts) {
        lines.push_back("of which " + describe_bytes_rate(rate, process) + ' ' + turns);
    }
    return lines;
}

}  // namespace heapscope::report
