#include "heapscope/report/inspections/resident_words.h"

#include <fmt/format.h>

#include <algorithm>

#include "heapscope/report/inspections/occasion.h"
#include "heapscope/report/stacks.h"
#include "heapscope/report/summary.h"

namespace heapscope::report {
namespace {

using analysis::Residency;
using profile::SiteUse;

std::string with_request(std::string_view meaning, const Residency::Bytes& asked) {
    return asked.value_or(0) == 0
               ? std::string(meaning)
               : fmt::format("{}, of {} asked for", meaning, format_size(asked.value_or(0)));
}

std::string describe_release(const Residency& process) {
    return fmt::format(
        "{} is free and could be given back: `heapscope ctl PID release` does that in a running "
        "process{}.",
        format_size(process.releasable.value_or(0)),
        process.allocator == "glibc" ? ", and so does a call of malloc_trim(0)" : "");
}

std::string describe_pinning(const Residency& process) {
    std::string text = fmt::format("{} is free but pinned: it shares its pages with live blocks",
                                   format_size(process.pinned.value_or(0)));
    std::vector<std::string> lines;
    for (const analysis::ListedLine& site : process.pinning_sites) {
        constexpr std::size_t room = 100;
        lines.push_back(fmt::format("{}, with {} around {}",
                                    describe_cause(site.stack, {.charset = Charset::utf8}, room),
                                    format_size(site.use[SiteUse::pinned_bytes]),
                                    format_count(site.use[SiteUse::blocks], "block")));
    }
    return lines.empty()
               ? text + " of many lines."
               : fmt::format("{}. It is pinned most by {}.", text, format_list(lines, "and"));
}

std::string describe_missing_inspection(const Residency& process) {
    if (!process.why_not_inspected.empty()) {
        return "There is no inspection: " + process.why_not_inspected;
    }
    if (!process.has.whole_heap) {
        return "Only an inspection can tell how much of each line's memory is resident. Use "
               "`heapscope ctl PID inspect`, or attach with --inspect=yes. The size of the heap "
               "from before the attach stays unknown.";
    }
    return "Only an inspection can tell the parts, and how much of each line's memory is resident. "
           "Record with --inspect=yes, or use `heapscope ctl PID inspect` or "
           "VALGRIND_INSPECT_HEAP.";
}

}  // namespace

std::vector<ResidentPart> resident_parts(const Residency& process) {
    std::vector<ResidentPart> parts;
    const auto add = [&](std::string_view name, const Residency::Bytes& bytes, std::string meaning,
                         bool is_detail = false) {
        if (bytes) {
            parts.push_back({name, *bytes, std::move(meaning), is_detail});
        }
    };
    if (!process.inspection && !process.profiler) {
        return parts;
    }
    add("heap", process.heap, with_request("live blocks", process.asked_heap));
    add("allocator", process.allocator_bytes,
        process.allocator == "valgrind"
            ? "held beyond the blocks, by the tool's own malloc"
            : fmt::format("held beyond the blocks, by {}",
                          process.allocator.empty() ? "malloc" : process.allocator));
    add("releasable", process.releasable, "free pages that could be given back", true);
    add("pinned", process.pinned, "free bytes in pages with a live block", true);
    add("overhead", process.overhead, "headers and rounding of live blocks", true);
    add("rest", process.allocator_rest, "caches, tables and partly used slabs", true);
    add("mappings", process.mappings, with_request("the program's own", process.asked_mappings));
    add("new heap", process.new_heap, "live blocks from since the attach");
    add("new mappings", process.new_mappings, "the program's own, from since the attach");
    add("unknown", process.unknown, "older blocks and mappings, allocator and other");
    add("stacks", process.stacks, "of all threads");
    if (!process.inspection) {
        add("anonymous", process.program_bytes.value_or(0) - process.files.value_or(0),
            "heap, allocator, mappings, stacks and other");
    }
    add("files", process.files, "code, mapped files and shared memory");
    add("other", process.other, "static variables, and direct system calls");
    add("profiler", process.profiler,
        process.process.engine == "native" ? "heapscope's own" : "Valgrind's and heapscope's own");
    return parts;
}

std::string describe_resident_size(const Residency& process) {
    if (!process.moment) {
        return "It cannot be told.";
    }
    const std::string occasion = process.inspection ? describe_occasion(*process.inspection)
                                                    : describe_moment(*process.moment);
    if (process.resident_bytes && process.program_bytes) {
        return fmt::format("{}, or {} without the profiler, at {}",
                           format_size(*process.resident_bytes),
                           format_size(*process.program_bytes), occasion);
    }
    if (process.resident_bytes) {
        return fmt::format("{} with the profiler, at {}", format_size(*process.resident_bytes),
                           occasion);
    }
    return process.program_bytes ? fmt::format("{} without the profiler, at {}",
                                               format_size(*process.program_bytes), occasion)
                                 : "not measured at " + occasion;
}

std::vector<std::string> explain_allocator(const Residency& process) {
    if (!process.inspection) {
        return {};
    }
    if (process.allocator == "valgrind") {
        return {
            "Under the tool the allocator is not the program's own, so its part says nothing "
            "about a bare run. To see fragmentation, record with `heapscope run --native`."};
    }
    if (process.unknown) {
        return {
            "The sizes of the heap, the mappings and the allocator's part are unknown, and so is "
            "what is pinned or could be given back: heapscope was attached to this process, and "
            "has not seen its earlier blocks and mappings. To see them, start it with `heapscope "
            "run --native`."};
    }
    if (!process.pinned) {
        return {
            fmt::format("The allocator's part cannot be broken down for {}; it can for glibc, "
                        "jemalloc and tcmalloc.",
                        process.allocator.empty() ? "this allocator" : process.allocator)};
    }
    if (!process.has_much_free_memory()) {
        return {};
    }
    std::vector<std::string> sentences;
    if (process.releasable > 0) {
        sentences.push_back(describe_release(process));
    }
    if (process.pinned > 0) {
        sentences.push_back(describe_pinning(process));
    }
    if (process.allocator == "glibc" && process.releasable > process.pinned &&
        !process.pinning_sites.empty()) {
        sentences.emplace_back(
            "By itself glibc gives back only the end of a heap, so live blocks that lie among the "
            "free pages keep those resident too. Allocate long-lived blocks together, and apart "
            "from short-lived ones.");
    }
    return sentences;
}

std::vector<std::string> resident_footnotes(const Residency& process) {
    std::vector<std::string> notes;
    if (process.is_far_below_peak()) {
        notes.push_back(
            fmt::format("At its peak the program had {} resident, without the profiler.",
                        format_size(process.peak_program_bytes.value_or(0))));
    }
    if (process.swapped_bytes > 0) {
        notes.push_back(fmt::format("Swapped out, and in none of the parts: {}.",
                                    format_size(process.swapped_bytes.value_or(0))));
    }
    if (process.reserved_bytes > 0) {
        notes.push_back(describe_reserved(format_size(process.reserved_bytes.value_or(0))));
    }
    if (process.only_thread) {
        notes.push_back(fmt::format(
            "The lines are those of thread {} (--thread); the parts are the whole process's.",
            *process.only_thread));
    }
    if (process.ignored != format::SiteUses{}) {
        notes.push_back(fmt::format(
            "--ignore leaves {} out of the lines{}.", format_size(process.ignored[SiteUse::bytes]),
            process.inspection ? fmt::format(", of which {} is resident",
                                             format_size(process.ignored[SiteUse::resident_bytes]))
                               : ""));
    }
    if (!process.inspection) {
        if (!process.was_ever_measured) {
            notes.emplace_back(
                "This file has no resident size: Massif's format holds none, and none can be "
                "measured without /proc.");
        } else if (!process.resident_bytes && !process.program_bytes) {
            notes.emplace_back(
                "Not every snapshot is measured. Without --at, the largest that was is shown.");
        }
        notes.push_back(describe_missing_inspection(process));
        return notes;
    }
    std::ranges::move(inspection_footnotes(*process.inspection, process.inspections),
                      std::back_inserter(notes));
    return notes;
}

std::string describe_site_kind(const analysis::ListedLine& site) {
    return std::string(name_of(site.kind)) + describe_origin(site);
}

}  // namespace heapscope::report
