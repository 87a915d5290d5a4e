// A profile counts allocations and not calls, so the guess rests on the stacks that allocate all
// through the run. The number of allocations that most of them share is taken for the number of
// steps. A function on such a stack is entered about that often if it is close to the allocation,
// and is only ever reached along one path:
//
//     main -> run -> Plate::diffuse -> vector -> malloc      30 times
//     main -> run -> Log::add -> xstrdup -> malloc           30 times
//     main -> run -> Mesh::visit -> xstrdup -> malloc        9,000 times
//
// `xstrdup` has two callers, and `run` may hold the loop. `Plate::diffuse` cannot hold it, because
// other stacks allocate in between.
#include "heapscope/analysis/growth/step_function.h"

#include <algorithm>
#include <bit>
#include <map>

#include "heapscope/analysis/code/names.h"
#include "heapscope/analysis/growth/thresholds.h"
#include "heapscope/base/fragment.h"
#include "heapscope/base/glob.h"

namespace heapscope::growth {
namespace {

using analysis::CodeModel;
using analysis::Place;
using analysis::Role;
using profile::FrameId;
using profile::index_of;
using profile::Profile;
using profile::SiteId;

/// A site that keeps allocating.
struct Recurring {
    SiteId site;
    std::int64_t count = 0;
};

/// Returns the sites that allocate from the position `from` to the end, sorted by their counts.
std::vector<Recurring> recurring_sites(const Profile& profile, const Span& span, double from) {
    std::vector<unsigned> busy_stretches(profile.sites.size());
    for (std::size_t sample = 1; sample < span.states.size(); ++sample) {
        if (span.positions[sample] <= from) {
            continue;
        }
        const double share = (span.positions[sample] - from) / (span.length() - from);
        const int stretch = std::min(static_cast<int>(share * threshold::loop_stretches),
                                     threshold::loop_stretches - 1);
        for (std::size_t state = span.states[sample - 1] + 1; state <= span.states[sample];
             ++state) {
            profile.for_each_change(state, [&](SiteId site, const profile::Counters& change) {
                const bool allocates = change[profile::Counter::allocated_blocks] > 0;
                busy_stretches[index_of(site)] |= allocates ? 1U << stretch : 0;
            });
        }
    }
    std::vector<Recurring> sites;
    for (std::size_t site = 0; site < busy_stretches.size(); ++site) {
        if (2 * std::popcount(busy_stretches[site]) > threshold::loop_stretches) {
            sites.push_back({static_cast<SiteId>(site),
                             profile.latest[site][profile::Counter::allocated_blocks]});
        }
    }
    std::ranges::stable_sort(sites, {}, &Recurring::count);
    return sites;
}

/// How many of the sites allocated about this often.
std::size_t votes_for(std::int64_t count, const std::vector<Recurring>& sites) {
    const std::int64_t reach =
        1 + static_cast<std::int64_t>(threshold::like_counts * static_cast<double>(count));
    return std::ranges::upper_bound(sites, count + reach, {}, &Recurring::count) -
           std::ranges::lower_bound(sites, count - reach, {}, &Recurring::count);
}

/// What the recurring stacks show of one function.
struct Use {
    std::span<const FrameId> callers;
    std::uint32_t thread = 0;
    bool has_one_path = true;
    std::size_t sites = 0;
};

class Guesser {
public:
    Guesser(const CodeModel& code, std::vector<Recurring> sites)
        : code_(code), profile_(code.profile()), sites_(std::move(sites)) {
        for (const Recurring& recurring : sites_) {
            note_uses(recurring.site);
        }
    }

    /// With `is_strict`, the function must be known to return between steps, and there must be at
    /// least `threshold::good_steps` of them.
    std::optional<StepFunction> guess(bool is_strict) const {
        const Place* best = nullptr;
        std::int64_t best_count = 0;
        Rank best_rank;
        for (const auto& [site, count] : sites_) {
            if (count < static_cast<std::int64_t>(threshold::samples) ||
                count > threshold::most_steps) {
                continue;
            }
            if (const auto [place, use] = function_for(site); place != nullptr) {
                const bool returns = use->sites < sites_in_thread_.at(use->thread);
                const bool is_enough = count >= threshold::good_steps;
                const Rank rank{returns, is_enough, votes_for(count, sites_),
                                place->role == Role::own};
                // A library's helper thread is seldom where the steps are.
                const bool will_do = (returns && is_enough) || (!is_strict && use->thread == 1);
                if (will_do && (best == nullptr || rank > best_rank)) {
                    std::tie(best, best_count, best_rank) = std::tuple(place, count, rank);
                }
            }
        }
        return best != nullptr ? std::optional(StepFunction{pattern_for(*best), best_count})
                               : std::nullopt;
    }

private:
    /// Whether it surely returns between steps, whether there are enough of those, how many sites
    /// agree on their number, and whether it is own code. Among equals, the fewest steps win.
    using Rank = std::tuple<bool, bool, std::size_t, bool>;

    /// Returns the frame's outermost function, into which the others were inlined.
    profile::StringId symbol_of(FrameId frame) const {
        return profile_.locations[frame].back().function;
    }

    void note_uses(SiteId id) {
        const profile::Site& site = profile_.site(id);
        const std::span<const FrameId> frames = profile_.stacks[site.stack];
        ++sites_in_thread_[site.thread];
        for (std::size_t depth = 0; depth < frames.size(); ++depth) {
            const std::span<const FrameId> callers = frames.subspan(depth + 1);
            Use& use = uses_.try_emplace(symbol_of(frames[depth]), Use{callers, site.thread})
                           .first->second;
            // Stacks are cut at a depth, so one path may be the beginning of the other.
            const auto [own, other] = std::ranges::mismatch(callers, use.callers);
            use.has_one_path = use.has_one_path && use.thread == site.thread &&
                               (own == callers.end() || other == use.callers.end());
            ++use.sites;
        }
    }

    /// Returns the stack's innermost function that `--snapshot-at` could name. The search begins at
    /// the cause, since a library's function may have other callers that allocate nothing.
    std::pair<const Place*, const Use*> function_for(SiteId site) const {
        const analysis::Stack& stack = code_.stack_of(site);
        std::size_t levels = 0;
        for (const FrameId frame : profile_.stacks[profile_.site(site).stack]) {
            if (levels += profile_.locations[frame].size(); levels > stack.places.size()) {
                break;
            }
            const Place& place = code_.place(stack.places[levels - 1]);
            const Use& use = uses_.at(symbol_of(frame));
            if (levels > stack.cause && use.has_one_path && !use.callers.empty() &&
                can_be_named(place)) {
                return {&place, &use};
            }
        }
        return {};
    }

    /// A function that the compiler has split may be entered without the part that was seen.
    static bool can_be_named(const Place& place) {
        const auto is_plain = [](char c) { return c >= ' ' && c <= '~'; };
        return (place.role == Role::own || place.role == Role::library) &&
               !place.function.empty() && place.function != "main" && place.function != "MAIN__" &&
               std::ranges::all_of(place.function, is_plain) && !is_fragment(place.symbol);
    }

    /// The short name, unless that would also match an overload or another instance of a template.
    std::string pattern_for(const Place& place) const {
        const std::string name = analysis::short_name(place.function);
        const bool is_shared = std::ranges::any_of(code_.places(), [&](const Place& other) {
            return other.function != place.function && other.function != name &&
                   function_matches(name, other.function);
        });
        return is_shared ? std::string(analysis::without_version(place.function)) : name;
    }

    const CodeModel& code_;
    const Profile& profile_;
    std::vector<Recurring> sites_;
    std::map<profile::StringId, Use> uses_;
    std::map<std::uint32_t, std::size_t> sites_in_thread_;
};

}  // namespace

std::optional<StepFunction> guess_step_function(const CodeModel& code, const Span& span) {
    for (const double share : threshold::loop_shares) {
        const Guesser guesser(code,
                              recurring_sites(code.profile(), span, (1 - share) * span.length()));
        if (auto function = guesser.guess(share != threshold::loop_shares.front())) {
            return function;
        }
    }
    return std::nullopt;
}

}  // namespace heapscope::growth
