#include "heapscope/report/growth/resident.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "heapscope/analysis/growth/thresholds.h"
#include "heapscope/report/growth/words.h"
#include "heapscope/report/stacks.h"
#include "heapscope/report/table.h"

namespace heapscope::report {
namespace {

using analysis::ManagedHeap;
using growth::Part;
using growth::Resident;
using growth::ResidentRise;
using growth::Summary;
using growth::Verdict;

std::string_view part_in_words(Part part) {
    constexpr std::array words{"the heap's blocks",
                               "the allocator's share",
                               "mappings",
                               "threads' stacks",
                               "files and shared memory",
                               "other memory",
                               "the allocator's share or other memory beyond the blocks",
                               "anonymous memory"};
    return words.at(static_cast<std::size_t>(part));
}

/// `in the allocator's share`
std::string describe_where(const ResidentRise& rise) {
    const bool is_managed = rise.managed_heap != ManagedHeap::none;
    const bool is_guess =
        rise.inspections == 0 ? is_managed : rise.inspections == 1 && rise.part != Part::files;
    return (is_guess && !rise.follows_sizes ? "most likely " : "") +
           (is_managed ? describe_kind(profile::MemoryKind::mapping, rise.managed_heap)
                       : "in " + std::string(part_in_words(rise.part)));
}

/// `about 64.0 KiB a step, from 23.0 MiB to 173 MiB, in mappings`
std::string describe_rise(const Resident& resident, const Summary& process) {
    return fmt::format("about {}, from {} to {}, {}",
                       describe_bytes_rate(resident.bytes_rate, process).substr(1),
                       format_size(resident.first_bytes), format_size(resident.last_bytes),
                       describe_where(resident.rise));
}

/// Whether the listed growing causes already explain the rise.
bool is_explained(const ResidentRise& rise, const Summary& process) {
    const double rate = rise.part == Part::heap       ? process.bytes_rate
                        : rise.part == Part::mappings ? process.mapping_rate
                                                      : process.stack_rate;
    return rise.follows_sizes && rate > 0;
}

/// Whether only a new run could name the part, because the process was attached to.
bool needs_restart(const ResidentRise& rise, const Summary& process) {
    return !process.has.whole_heap && rise.part == Part::anonymous;
}

std::string short_advice(const ResidentRise& rise, const Summary& process) {
    if (rise.managed_heap == ManagedHeap::python) {
        return "record with PYTHONMALLOC=malloc";
    }
    if (rise.managed_heap != ManagedHeap::none) {
        return "use that language's own heap profiler";
    }
    if (needs_restart(rise, process)) {
        return "start it with `heapscope run --native --inspect=yes` to see which part";
    }
    return rise.inspections < 2 ? "record with --inspect=yes, and see `heapscope resident`"
                                : "see `heapscope resident`";
}

/// What a rise in its part means.
std::string describe_meaning(const ResidentRise& rise, const Summary& process) {
    if (rise.follows_sizes) {
        return process.ignored_stacks > 0
                   ? "Their size rises too, perhaps at lines that --ignore leaves out."
                   : "Their size rises too, though at no line that counts as growing.";
    }
    switch (rise.part) {
        case Part::heap:
        case Part::mappings:
        case Part::stacks:
            return "More of what was already allocated is being touched.";
        case Part::allocator:
            if (process.process.engine != "native") {
                return "Under the tool the allocator is not the program's own. Record with "
                       "--native to judge that.";
            }
            return "That is free memory which the allocator keeps. `heapscope ctl PID release` "
                   "gives back what no live block pins.";
        case Part::files:
            return "/proc/PID/smaps says which. The kernel can drop a file's clean pages.";
        case Part::other:
            return "That is static data, or memory that was mapped by a direct system call.";
        case Part::beyond_blocks:
            return "More is resident than all blocks, mappings and stacks hold, as when the heap "
                   "fragments.";
        case Part::anonymous:
            if (!process.has.mappings) {
                return "Mappings were not recorded, and may be the cause: leave out --mappings=no.";
            }
            if (!process.has.whole_heap) {
                return "The sizes of blocks and mappings do not account for it. Either more of "
                       "them is being touched, or the allocator's share or other memory grows; "
                       "which is unknown for memory from before the attach.";
            }
            return "The sizes of blocks and mappings do not account for it: either more of them "
                   "is being touched, or the allocator's share or other memory grows.";
    }
    return "";
}

std::string describe_parts(const ResidentRise& rise) {
    const auto size = rise.inspections == 2 ? format_size_change : format_size;
    std::vector<std::string> parts;
    for (const auto& [part, bytes] : rise.parts) {
        if (static_cast<double>(std::abs(bytes)) < growth::threshold::resident_noise / 2) {
            continue;
        }
        parts.push_back(fmt::format(
            "{} {}", part == Part::anonymous ? part_in_words(part) : part_name(part), size(bytes)));
        if (part == Part::allocator && rise.allocator) {
            parts.back() += fmt::format(" ({} that can be given back, {} pinned)",
                                        size(rise.allocator->releasable_bytes),
                                        size(rise.allocator->pinned_bytes));
        }
    }
    if (parts.empty()) {
        return "";
    }
    return (rise.inspections == 2 ? "Between two inspections: " : "At the inspection: ") +
           format_list(parts, "and") + '.';
}

std::string describe_line(const growth::ResidentLine& line, bool is_gain, const Style& style) {
    const auto size = is_gain ? format_size_change : format_size;
    const std::string indent = "    ";
    std::string figures = size(line.resident_bytes) + " resident";
    if (line.kind != profile::MemoryKind::heap) {
        figures += ' ' + describe_kind(line.kind);
    }
    if (line.pinned_bytes != 0) {
        figures += ", and " + size(line.pinned_bytes) + " of free memory pinned by its blocks";
    }
    return indent +
           style.paint(Tone::heading,
                       describe_cause(line.stack, style, room_after(indent, style))) +
           '\n' + describe_callers(line.stack, line.stack.cause, style, indent.size() + 2) +
           wrap(indent + "  ", figures, style.width);
}

std::string describe_next_step(const ResidentRise& rise, const Summary& process) {
    if (rise.managed_heap != ManagedHeap::none) {
        return describe_managed_heap(rise.managed_heap);
    }
    if (needs_restart(rise, process)) {
        return "To see which part grows, start the program with `heapscope run --native "
               "--inspect=yes`.";
    }
    if (rise.inspections == 2) {
        return "`heapscope resident` has every part and site.";
    }
    return fmt::format(
        "To see which part and which lines grow, {}record with --inspect=yes, or run `heapscope "
        "ctl PID inspect` early and late. `heapscope resident` shows what an inspection found.",
        rise.inspections == 1 ? "two inspections that far apart are needed: " : "");
}

}  // namespace

std::string describe_kind(profile::MemoryKind kind, ManagedHeap heap) {
    constexpr std::array mappings{"in mappings", "in CPython's arenas",
                                  "in the JavaScript engine's mappings", "in the JVM's mappings"};
    if (kind == profile::MemoryKind::mapping) {
        return mappings.at(static_cast<std::size_t>(heap));
    }
    return kind == profile::MemoryKind::stack ? "in threads' stacks" : "";
}

std::string describe_managed_heap(ManagedHeap heap) {
    constexpr std::array advice{
        "",
        "CPython keeps its small objects in arenas, and a stack shows only who needed the next. "
        "Record with PYTHONMALLOC=malloc to see the objects, or use tracemalloc for Python's "
        "lines.",
        "For the objects in a JavaScript heap, use its own profiler, such as `node --heap-prof` "
        "or a heap snapshot.",
        "For the objects in a Java heap, use its own profiler, such as `jcmd PID "
        "GC.class_histogram` or a heap dump."};
    return advice.at(static_cast<std::size_t>(heap));
}

std::string describe_resident_rise(const Summary& process, Advice advice) {
    if (!process.resident || !process.resident->rises()) {
        return "";
    }
    const Resident& resident = *process.resident;
    return fmt::format("the resident size {} by {}{}",
                       resident.verdict == Verdict::growing ? "grows" : "may be growing",
                       describe_rise(resident, process),
                       advice == Advice::given ? "; " + short_advice(resident.rise, process) : "");
}

std::string describe_level_resident(const Summary& process) {
    if (process.only_thread && process.has.mappings) {
        return "The resident size is the whole process's, and is not judged with --thread.";
    }
    if (!process.resident) {
        return process.has.mappings
                   ? "The resident size was not measured: the process could not read /proc."
                   : "";
    }
    const Resident& resident = *process.resident;
    if (resident.verdict == Verdict::steady) {
        std::string course = "ends at " + format_size(resident.last_bytes);
        if (resident.has_levelled_off()) {
            course += fmt::format(", up from {} after a warm-up or a jump {}; {}",
                                  format_size(resident.first_bytes), describe_where(resident.rise),
                                  short_advice(resident.rise, process));
        }
        return fmt::format("The resident size {}. A lasting rise of {} would have shown.", course,
                           describe_bytes_rate(resident.detectable_rate, process).substr(1));
    }
    if (resident.rises() || process.verdict == Verdict::undecided) {
        return "";
    }
    return fmt::format("The resident size was measured {}, which is too few to judge it.",
                       count_of(resident.samples, "time"));
}

std::string resident_growth_section(const Summary& process, bool names_process,
                                    const Style& style) {
    if (!process.resident || !process.resident->rises()) {
        return "";
    }
    const Resident& resident = *process.resident;
    const ResidentRise& rise = resident.rise;
    std::string text =
        wrap("Resident size: ",
             style.safe(fmt::format(
                 "{} by {}{}",
                 resident.verdict == Verdict::growing ? "growing" : "undecided, and has risen",
                 describe_rise(resident, process),
                 names_process ? ", in " + describe_process(process.process, process.path) : "")),
             style.width);
    if (is_explained(rise, process)) {
        return text;
    }
    for (const std::string& sentence : {describe_meaning(rise, process), describe_parts(rise)}) {
        text += sentence.empty() ? "" : wrap("  ", sentence, style.width);
    }
    for (const growth::ResidentLine& line : rise.lines) {
        text += describe_line(line, rise.inspections == 2, style);
    }
    return text + wrap("  ", describe_next_step(rise, process), style.width);
}

std::string resident_growth_section(const growth::MergedGrowth& merged, const Style& style) {
    return resident_growth_section(merged.resident_lead(), merged.processes().size() > 1, style);
}

}  // namespace heapscope::report
