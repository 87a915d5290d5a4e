#include "heapscope/analysis/code/callers.h"

#include <algorithm>

namespace heapscope::analysis {
namespace {

using Levels = std::vector<const Place*>;

/// Returns the callers that are worth showing. It leaves out: a runtime's frames, such as those of
/// `std::function` or a thread's start; repeats of a place in a recursion; and nameless frames that
/// a named one follows, except for the first frame in each object.
std::vector<std::size_t> informative_callers(const Levels& levels, std::size_t head,
                                             std::size_t cause) {
    const bool starts_in_runtime = levels[head]->role == Role::runtime;
    std::vector<std::size_t> callers;
    std::size_t last_named = head;
    for (std::size_t i = head + 1; i < levels.size(); ++i) {
        const Place& place = *levels[i];
        const bool is_repeated = std::any_of(&levels[head], &levels[i], [&](const Place* inner) {
            return !place.function.empty() && inner->line == place.line &&
                   inner->function == place.function && inner->file == place.file;
        });
        if (i == cause || ((starts_in_runtime || place.role != Role::runtime) && !is_repeated)) {
            callers.push_back(i);
            last_named = place.function.empty() ? last_named : i;
        }
    }
    // Nameless frames beyond the last name stay, since their addresses are the only clue there.
    std::erase_if(callers, [&](std::size_t i) {
        return i != cause && i < last_named && levels[i]->function.empty() &&
               levels[i]->object == levels[i - 1]->object;
    });
    return callers;
}

ShownCallers shown_callers(const Levels& levels, std::size_t head, std::size_t cause,
                           std::size_t most) {
    ShownCallers shown{informative_callers(levels, head, cause)};
    const std::size_t all = shown.levels.size();
    shown.levels.resize(std::min(all, most));
    if (cause > (shown.levels.empty() ? head : shown.levels.back())) {
        shown.levels.resize(shown.levels.size() - (shown.levels.empty() ? 0 : 1));
        shown.levels.push_back(cause);
    }
    shown.left_out = all - std::min(all, shown.levels.size());
    return shown;
}

}  // namespace

ShownCallers shown_callers(const CallStack& stack, std::size_t head, std::size_t most) {
    Levels levels;
    for (const Place& place : stack.places) {
        levels.push_back(&place);
    }
    return shown_callers(levels, head, stack.cause, most);
}

ShownCallers shown_callers(const StackIndex& index, const Stack& stack, std::size_t head,
                           std::size_t most) {
    Levels levels;
    for (const PlaceId id : stack.places) {
        levels.push_back(&index.place(id));
    }
    return shown_callers(levels, head, stack.cause, most);
}

std::string via_of(const CallStack& stack) {
    if (stack.cause == 0) {
        return "";
    }
    const std::string name = short_name_of(stack.places[stack.cause - 1]);
    // MPI's functions are aliases of their profiling names, which are the ones that get recorded.
    return name.starts_with("PMPI_") || name.starts_with("pmpi_") ? name.substr(1) : name;
}

}  // namespace heapscope::analysis
