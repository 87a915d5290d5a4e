#include "heapscope/analysis/rebuild.h"

#include <algorithm>
#include <set>
#include <tuple>

#include "heapscope/analysis/code/names.h"
#include "heapscope/base/glob.h"
#include "heapscope/base/text.h"

namespace heapscope::analysis {
namespace {

using profile::index_of;

/// The alignment takes quadratic time. Beyond this many pairs, as in a large stripped library, only
/// calls that have not moved are paired.
constexpr std::size_t most_pairs_to_weigh = 4'000'000;

struct Call {
    std::uint64_t position = 0;  ///< the line, or without a name the address
    std::vector<std::size_t> places;
    std::set<std::string> callees;  ///< the allocator's name is empty
    profile::Counters counters;
};

using Calls = std::vector<Call>;
/// A function and its file, or for nameless code its object. The lambdas or parallel regions of a
/// function are one scope, since adding one renumbers the others.
using Scope = std::pair<std::string, std::string_view>;
using Scopes = std::map<Scope, Calls>;

Scopes calls_by_scope(const StackTable& table) {
    std::map<Scope, std::map<std::uint64_t, Call>> scopes;
    std::vector<Call*> call_of;
    std::vector<std::string> names;
    for (const Place& place : table.places()) {
        const bool named = !place.function.empty();
        const std::uint64_t position = named ? place.line : place.address;
        names.push_back(without_serial_numbers(place.function));
        Call& call = scopes[{names.back(), base_name(named ? place.file : place.object)}][position];
        call.position = position;
        call.places.push_back(call_of.size());
        call_of.push_back(&call);
    }
    for (const StackTable::Entry& entry : table.entries()) {
        std::string callee;
        for (const PlaceId id : table.stack(entry.stack).places) {
            call_of[index_of(id)]->callees.insert(callee);
            call_of[index_of(id)]->counters += entry.counters;
            callee = names[index_of(id)];
        }
    }
    Scopes ordered;
    for (auto& [scope, calls] : scopes) {
        Calls& list = ordered[scope];
        for (auto& [position, call] : calls) {
            list.push_back(std::move(call));
        }
    }
    return ordered;
}

using Pairs = std::map<Scope, Scope>;

/// Pairs two unpaired functions if they share a key that no other unpaired function has.
template <typename KeyOf>
void pair_by(KeyOf key_of_scope, const Scopes& older, const Scopes& newer, Pairs& pairs) {
    std::set<Scope> taken;
    for (const auto& [old, partner] : pairs) {
        taken.insert(partner);
    }
    std::map<std::string, std::pair<std::vector<Scope>, std::vector<Scope>>> unpaired;
    for (const auto& [scope, calls] : older) {
        if (!scope.first.empty() && !pairs.contains(scope)) {
            unpaired[key_of_scope(scope)].first.push_back(scope);
        }
    }
    for (const auto& [scope, calls] : newer) {
        if (!scope.first.empty() && !taken.contains(scope)) {
            unpaired[key_of_scope(scope)].second.push_back(scope);
        }
    }
    for (const auto& [key, sides] : unpaired) {
        if (sides.first.size() == 1 && sides.second.size() == 1) {
            pairs.emplace(sides.first.front(), sides.second.front());
        }
    }
}

/// Pairs the functions of two builds. A function is recognised even if it has moved to another
/// file, has other parameters, or is inlined in only one build, where its name then lacks its
/// class.
Pairs pair_scopes(const Scopes& older, const Scopes& newer) {
    Pairs pairs;
    for (const auto& [scope, calls] : older) {
        if (newer.contains(scope)) {
            pairs.emplace(scope, scope);
        }
    }
    pair_by([](const Scope& scope) { return scope.first; }, older, newer, pairs);
    for (const auto name_of : {short_name, bare_name}) {
        pair_by([&](const Scope& scope) { return (name_of(scope.first) += '\0') += scope.second; },
                older, newer, pairs);
    }
    return pairs;
}

/// Whether two names can denote one function. `A::f()` and `B::f()` cannot, nor can two instances
/// of a template, but a bare `f` may be any of them.
bool could_be_same_function(std::string_view name, std::string_view other) {
    return without_parameters(name) == without_parameters(other) ||
           without_parameters(name) == name || without_parameters(other) == other;
}

/// A Massif file has only bytes.
bool hold_the_same(const profile::Counters& a, const profile::Counters& b) {
    using profile::Counter;
    const bool lacks_counts = a[Counter::live_blocks] == 0 || b[Counter::live_blocks] == 0;
    return a == b || (lacks_counts && a[Counter::live_bytes] != 0 &&
                      a[Counter::live_bytes] == b[Counter::live_bytes]);
}

int likeness(const Call& a, const Call& b) {
    return 4 + (a.callees == b.callees ? 4 : 0) + (hold_the_same(a.counters, b.counters) ? 2 : 0) +
           (a.position == b.position ? 1 : 0);
}

/// Returns, for each call in `older`, the call at the same position in `newer`, or null.
std::vector<const Call*> pair_unmoved(const Calls& older, const Calls& newer) {
    std::vector<const Call*> partners;
    for (const Call& call : older) {
        const auto next = std::partition_point(newer.begin(), newer.end(), [&](const Call& other) {
            return other.position < call.position;
        });
        partners.push_back(next != newer.end() && next->position == call.position ? &*next
                                                                                  : nullptr);
    }
    return partners;
}

/// Aligns two sequences of calls by dynamic programming, so that their total likeness is greatest.
std::vector<const Call*> pair_in_order(const Calls& older, const Calls& newer) {
    std::vector best(older.size() + 1, std::vector<int>(newer.size() + 1));
    for (std::size_t i = older.size(); i-- > 0;) {
        for (std::size_t j = newer.size(); j-- > 0;) {
            best[i][j] = std::max({best[i + 1][j], best[i][j + 1],
                                   best[i + 1][j + 1] + likeness(older[i], newer[j])});
        }
    }
    std::vector<const Call*> partners(older.size());
    for (std::size_t i = 0, j = 0; i < older.size() && j < newer.size();) {
        if (best[i][j] == best[i + 1][j + 1] + likeness(older[i], newer[j])) {
            partners[i++] = &newer[j++];
        } else if (best[i][j] == best[i + 1][j]) {
            ++i;
        } else {
            ++j;
        }
    }
    return partners;
}

/// Chooses among a call's places. A header's line has one for each object and template instance.
const Place& closest_place(const Place& wanted, const Call& call, const StackTable& table) {
    return table.places()[std::ranges::max(call.places, {}, [&](std::size_t index) {
        const Place& place = table.places()[index];
        return std::tuple(place.function == wanted.function,
                          place.object == wanted.object && place.file == wanted.file,
                          base_name(place.object) == base_name(wanted.object));
    })];
}

}  // namespace

std::vector<Place> find_counterparts(const StackTable& older, const StackTable& newer) {
    std::vector<Place> counterparts = older.places();
    for (Place& place : counterparts) {
        place.is_gone = true;
    }
    const Scopes older_scopes = calls_by_scope(older);
    const Scopes newer_scopes = calls_by_scope(newer);
    for (const auto& [scope, partner] : pair_scopes(older_scopes, newer_scopes)) {
        if (!could_be_same_function(scope.first, partner.first)) {
            continue;
        }
        const Calls& calls = older_scopes.at(scope);
        const Calls& candidates = newer_scopes.at(partner);
        const std::vector<const Call*> partners =
            calls.size() * candidates.size() > most_pairs_to_weigh
                ? pair_unmoved(calls, candidates)
                : pair_in_order(calls, candidates);
        for (std::size_t i = 0; i < calls.size(); ++i) {
            const Call& nearest = partners[i] != nullptr ? *partners[i] : candidates.front();
            for (const std::size_t index : calls[i].places) {
                const Place& old = older.places()[index];
                Place& counterpart = counterparts[index] = closest_place(old, nearest, newer);
                counterpart.is_gone = partners[i] == nullptr;
                if (counterpart.is_gone) {
                    counterpart.line = old.line;
                    counterpart.address = old.address;
                    if (scope.first == partner.first) {
                        counterpart.function = old.function;
                    }
                }
            }
        }
    }
    return counterparts;
}

}  // namespace heapscope::analysis
