#include "heapscope/report/selection.h"

#include <fmt/format.h>

#include "heapscope/report/stacks.h"
#include "heapscope/report/summary.h"

namespace heapscope::report {

std::string describe_when(const analysis::When& when) {
    if (when.processes > 1 && when.is_peak_of_kind) {
        return fmt::format("their highest saved state in each of {} processes, added up",
                           when.processes);
    }
    if (when.processes > 1) {
        return fmt::format("'{}'{} in each of {} processes, added up", when.selector,
                           when.prefers_steps ? " step or snapshot" : "", when.processes);
    }
    const std::string owner = describe_process(when.owner.process, when.owner.path);
    return when.is_peak_of_kind ? "their highest saved state in " + owner
                                : describe_moment(when.moment) + " of " + owner;
}

std::string describe_level_changes(const analysis::Selection& selection, const Style& style) {
    const auto line = [&](std::string_view label, const std::optional<analysis::Level>& level,
                          std::string_view remark) {
        if (!level || level->change() == 0) {
            return std::string();
        }
        return summary_line(
            label,
            fmt::format("{}, from {} to {}{}{}", format_size_change(level->change()),
                        format_size(level->before), format_size(level->bytes),
                        level->is_nearby ? " at the nearest measured states" : "", remark),
            style);
    };
    return line("Resident", selection.resident,
                ", without the profiler; `heapscope resident` gives its parts") +
           line("Reserved", selection.reserved, " of address space, which takes no memory");
}

std::string describe_unrecorded(const analysis::Selection& selection) {
    if (const std::int64_t bytes = selection.unrecorded.value_or(analysis::Level{}).change();
        bytes != 0) {
        return fmt::format(
            "Not counted: {} from {}while recording was off.",
            selection.is_comparison() ? format_size_change(bytes) : format_size(bytes),
            selection.has.whole_heap ? "" : "before the attach or ");
    }
    if (const std::int64_t bytes = selection.preexisting_freed.change(); bytes != 0) {
        return fmt::format(
            "Not counted: {} in blocks from before the attach, as the allocator rounded them. "
            "`heapscope growth` sets those frees against the rises.",
            format_size_change(-bytes));
    }
    return selection.has.whole_heap || selection.unrecorded
               ? ""
               : "Not counted: the memory from before the attach, whose size is unknown.";
}

std::string describe_emptiness(bool only_stacks) {
    return only_stacks ? "it has threads' stacks only, and no heap block to judge"
                       : "nothing was recorded";
}

std::string describe_thread_filter(std::uint32_t thread) {
    return fmt::format("Only the blocks that thread {} allocated are counted (--thread).", thread);
}

std::vector<std::string> describe_filters(const analysis::Inputs& inputs) {
    std::vector<std::string> sentences;
    if (const auto thread = inputs.read_options.thread) {
        sentences.push_back(describe_thread_filter(*thread));
    }
    if (!inputs.rules.ignore.empty()) {
        sentences.push_back("Stacks through " + format_list(inputs.rules.ignore.texts(), "or") +
                            " are left out (--ignore).");
    }
    return sentences;
}

std::string describe_limits(const profile::Capabilities& has) {
    std::vector<std::string> lacking;
    for (const auto& [is_there, what] : {std::pair{has.block_counts, "blocks"},
                                         {has.threads, "threads"},
                                         {has.steps, "steps"},
                                         {has.exact_peak, "the exact peak"},
                                         {has.final_state, "the final state"}}) {
        if (!is_there) {
            lacking.emplace_back(what);
        }
    }
    return lacking.empty()
               ? ""
               : fmt::format("A {} cannot tell {}{}.", has.title, format_list(lacking, "or"),
                             has.all_stacks ? ""
                                            : ", and has stacks only for its detailed snapshots "
                                              "and above its threshold");
}

}  // namespace heapscope::report
