#include "heapscope/analysis/code/roles.h"

#include <algorithm>

#include "heapscope/analysis/code/names.h"
#include "heapscope/analysis/code/own_code.h"
#include "heapscope/analysis/code/runtime_code.h"
#include "heapscope/analysis/code/wrappers.h"
#include "heapscope/base/text.h"

namespace heapscope::analysis {

void guess_roles(std::vector<Place>& places) {
    std::vector<const Place*> outside_runtimes;
    for (Place& place : places) {
        if (place.function.empty() && place.file.empty() && place.object.empty()) {
            continue;
        }
        const std::string name = short_name(place.function);
        if (is_runtime_code(place, name)) {
            place.role = Role::runtime;
        } else {
            place.role = is_wrapper_name(name) ? Role::wrapper : Role::library;
            outside_runtimes.push_back(&place);
        }
    }
    const OwnCode own_code(outside_runtimes);
    for (Place& place : places) {
        if (place.role == Role::library && own_code.contains(place)) {
            place.role = Role::own;
        }
    }
}

void RuleMatches::add(const Place& place, const CodeRules& rules) {
    alloc_fn_ = std::max(alloc_fn_, rules.alloc_fns.match(place, Match::function));
    own_ = std::max(own_, rules.own.match(place));
    library_ = std::max(library_, rules.library.match(place));
    const bool by_object = rules.ignores_programs || is_shared_library(place.object);
    ignore_ = std::max(ignore_, rules.ignore.match(place, by_object ? Match::object : Match::file));
    focus_ = std::max(focus_, rules.focus.match(place));
}

void RuleMatches::apply(Place& place, const CodeRules& rules) const {
    place.role = corrected(place.role);
    place.is_ignored = ignore_ != Match::none;
    place.is_in_focus = rules.focus.empty() || focus_ != Match::none;
}

Role RuleMatches::corrected(Role guess) const {
    if (alloc_fn_ != Match::none) {
        return Role::alloc_fn;
    }
    // A broad pattern must not make wrappers or inlined system headers the user's own code.
    const bool is_settled = guess == Role::wrapper || guess == Role::runtime;
    const Match widest = guess == Role::wrapper ? Match::function : Match::file;
    if (own_ != Match::none && own_ >= library_ && (!is_settled || own_ >= widest)) {
        return Role::own;
    }
    return library_ != Match::none && !is_settled ? Role::library : guess;
}

}  // namespace heapscope::analysis
