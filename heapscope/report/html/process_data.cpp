#include "heapscope/report/html/process_data.h"

#include <algorithm>
#include <cmath>

#include "heapscope/report/html/history.h"
#include "heapscope/report/html/site_order.h"
#include "heapscope/report/html/thinning.h"
#include "heapscope/report/html/writing.h"
#include "heapscope/report/summary.h"

namespace heapscope::report::html {
namespace {

/// The time that a browser needs to open the page grows with the unpacked size.
constexpr std::size_t most_unpacked_bytes = 12'000'000;
constexpr std::size_t most_source_lines = 5'000;

struct Detail {
    static constexpr std::size_t least = 16;
    static constexpr std::size_t enough_for_a_curve = 200;

    std::size_t moments;
    std::size_t whole_sites;
    std::size_t pauses;

    Detail(const profile::Profile& profile, std::size_t sites)
        : moments(std::clamp<std::size_t>(profile.states.size(), least, 2'000)),
          whole_sites(std::clamp<std::size_t>(sites, least, 50'000)),
          pauses(
              std::clamp<std::size_t>(profile.recording_changes.size() + moments, least, 5'000)) {}

    bool is_least() const { return std::max({moments, whole_sites, pauses}) == least; }

    /// At worst the size is proportional to moments times sites, hence the square root.
    void shrink(double excess) {
        const double factor = std::min(0.8, 1 / std::sqrt(excess));
        const auto scaled = [&](std::size_t count, std::size_t floor) {
            return std::max(floor, static_cast<std::size_t>(static_cast<double>(count) * factor));
        };
        whole_sites = scaled(whole_sites, least);
        moments = scaled(moments, std::min({moments, whole_sites, enough_for_a_curve}));
        pauses = scaled(pauses, least);
    }
};

void write_identity(JsonWriter& json, const analysis::Summary& summary) {
    json.field("summary", describe_summary(summary, {.width = 4000, .charset = Charset::utf8}))
        .field("subject", analysis::subject_of(summary.process, summary.has))
        .field("timeUnit", summary.process.time_unit)
        .field("hasThreadStacks", summary.process.measures_stacks && !summary.only_thread)
        .field("snapshots", summary.snapshots);
    json.key("has")
        .begin_object()
        .field("blockCounts", summary.has.block_counts)
        .field("wallClock", summary.has.wall_clock)
        .field("exactPeak", summary.has.exact_peak)
        .field("finalState", summary.has.final_state)
        .field("allStacks", summary.has.all_stacks)
        .end();
}

double ratio(std::size_t part, std::size_t whole) {
    return static_cast<double>(part) / static_cast<double>(whole);
}

}  // namespace

ProcessData reduce_process(const analysis::CodeModel& code, const analysis::Summary& summary,
                           const Answer& answer, const std::optional<std::string>& chosen_series,
                           std::size_t room) {
    const profile::Profile& profile = code.profile();
    const std::vector<profile::Series> series = profile::all_series(profile, chosen_series);
    const std::vector<profile::SiteId> sites = sites_by_weight(profile, series);
    for (Detail detail(profile, sites.size());;) {
        const StackTree tree(code, sites, detail.whole_sites, answer.causes);
        const std::vector<std::size_t> states = choose_states(profile, series, detail.moments);
        JsonWriter json;
        json.begin_object().key("answer").raw(answer.json);
        write_identity(json, summary);
        tree.write_fields(json);
        write_moments(json, profile, series, states);
        write_changes(json, profile, tree, states);
        write_pauses(json, profile, detail.pauses);
        const std::string text = json.end().take();
        double excess = ratio(text.size(), most_unpacked_bytes);
        if (excess <= 1 || detail.is_least()) {
            std::string packed = pack(text);
            excess = ratio(packed.size(), room);
            if (excess <= 1 || detail.is_least()) {
                return {std::move(packed), tree.source_lines(most_source_lines)};
            }
        }
        detail.shrink(excess);
    }
}

}  // namespace heapscope::report::html
