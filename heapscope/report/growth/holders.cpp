#include "heapscope/report/growth/holders.h"

#include <fmt/format.h>

#include <algorithm>

#include "heapscope/report/inspections/holder.h"

namespace heapscope::report {
namespace {

using analysis::Holder;
using growth::HeldBy;

constexpr std::size_t most_steps = 4;
/// From this share on, a holder's percentage is not printed.
constexpr double whole_share = 0.9;
constexpr double least_second_share = 0.2;

std::string describe_with_share(const Holder& holder, const HeldBy& held, const Style& style) {
    std::string text = "held by " + describe_holder(holder, style, most_steps);
    if (const double share = held.share_of(holder); share < whole_share) {
        text += fmt::format("; {:.0f}% of the {}", 100 * share, held.is_by_gain ? "gain" : "bytes");
    }
    if (holder.root.is_unreachable() && held.is_at_exit) {
        text += "; this was at exit, when the locals of main were gone";
    } else if (holder.root.is_unreachable() && held.has_unseen) {
        text += "; but the scan could not read all memory and registers";
    }
    return text;
}

std::string explain_missing(const growth::Summary& process) {
    // Without steps, only timed snapshots cause an inspection before the exit.
    const bool has_steps = process.basis == growth::Basis::steps;
    std::string advice = fmt::format(
        "To see what holds it, run with --inspect=yes{} or use `heapscope ctl PID inspect`.",
        has_steps ? "" : " --snapshot-every=1s,");
    using Reason = growth::MissingHolders::Reason;
    switch (const auto& [reason, detail] = process.missing_holders; reason) {
        case Reason::no_inspection:
            return advice;
        case Reason::refused:
            return "No inspection says what holds it: " + detail;
        case Reason::failed_scan:
            return fmt::format("No scan for pointers says what holds it, as {}.", detail);
        case Reason::no_record:
            return "The inspections of this profile do not say what holds it; record it again.";
        case Reason::other_time:
            break;
    }
    return "No inspection came while it grew. " +
           (has_steps ? "To see what holds it, stop recording before the teardown, or use "
                        "VALGRIND_INSPECT_HEAP or `heapscope ctl PID inspect`."
                      : advice);
}

}  // namespace

std::vector<std::string> describe_held_by(const growth::Cause& cause, const Style& style) {
    const HeldBy& held = cause.held_by;
    std::vector<std::string> lines;
    if (!held.holders.empty()) {
        lines.push_back(describe_with_share(held.holders[0], held, style));
    }
    if (held.holders.size() > 1 && held.share_of(held.holders[1]) >= least_second_share) {
        lines.push_back("and " + describe_with_share(held.holders[1], held, style));
    }
    return lines;
}

std::string describe_missing_holders(const growth::MergedGrowth& merged) {
    std::vector<const growth::Cause*> causes = merged.growing_causes();
    std::erase_if(causes,
                  [](const auto* cause) { return cause->kind != profile::MemoryKind::heap; });
    const bool has_others = std::erase_if(causes, [](const auto* cause) {
                                return !cause->held_by.holders.empty();
                            }) > 0;
    if (causes.empty() || !merged.processes()[causes.front()->process].has.records) {
        return "";
    }
    return (has_others ? "Some of the growth has no known holder. " : "") +
           explain_missing(merged.processes()[causes.front()->process]);
}

std::string missing_holders_line(const growth::MergedGrowth& merged, const Style& style) {
    const std::string sentence = describe_missing_holders(merged);
    return sentence.empty() ? "" : style.paragraph(sentence);
}

}  // namespace heapscope::report
