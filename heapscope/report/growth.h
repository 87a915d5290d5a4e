// Growth in words and in JSON.
#pragma once

#include "heapscope/analysis/growth/merged.h"
#include "heapscope/report/json.h"
#include "heapscope/report/text.h"

namespace heapscope::report {

/// The verdict, the processes if there are several, and the causes: the body of `heapscope growth`.
std::string growth_section(const growth::MergedGrowth& merged, const Style& style);

/// Writes the fields of `heapscope growth --json` into the open object.
void write_growth_fields(JsonWriter& json, const growth::MergedGrowth& merged,
                         std::size_t most_causes = SIZE_MAX);

/// Writes the field `causes`: the first `most` growing ones.
void write_causes(JsonWriter& json, const growth::MergedGrowth& merged,
                  std::size_t most = SIZE_MAX);
/// Writes the field `resident`, which is null if no process was judged.
void write_resident_growth(JsonWriter& json, const growth::MergedGrowth& merged);
void write_growth_site(JsonWriter& json, const growth::Site& site, const growth::Summary& process);

/// A cause's line with its rate, then its callers and its trend. `processes` are all of the run.
std::string describe_rising_cause(std::size_t number, const growth::Cause& cause,
                                  std::span<const growth::Summary> processes, const Style& style);

/// `describe_cause`, behind `[mapping]` or `[stack]` if it is not the heap's.
std::string describe_marked_cause(const analysis::CallStack& stack, profile::MemoryKind kind,
                                  const Style& style, std::size_t width);

/// Printable remarks that explain a cause where its pattern's name does not say enough.
std::vector<std::string> describe_remarks(const growth::Cause& cause,
                                          const growth::Summary& process, const Style& style);

/// "held by ...", and a line for a second holder if it has a real share. Printable.
std::vector<std::string> describe_held_by(const growth::Cause& cause, const Style& style);

/// How to learn what holds the heap's growing causes; empty if there are none, or if it is known.
/// Not yet printable.
std::string describe_missing_holders(const growth::MergedGrowth& merged);
/// The same as lines of text.
std::string missing_holders_line(const growth::MergedGrowth& merged, const Style& style);

/// The rise of the resident size, its part and lines, and what to try next. Empty unless it rises.
std::string resident_growth_section(const growth::Summary& process, bool names_process,
                                    const Style& style);
/// The same for the process in which it fares worst.
std::string resident_growth_section(const growth::MergedGrowth& merged, const Style& style);

// Plain sentences, not yet printable, for other views.

/// Whether a sentence on a rising resident size ends with what to try next.
enum class Advice : std::uint8_t { given, left_out };

/// `growing by 4 B a step, over 100 steps of the series "step"`. Unless that is
/// growing, it goes on to say if the resident size rises.
std::string describe_verdict(const growth::Summary& process, Advice advice = Advice::given);
/// `the resident size grows by about 64.0 KiB a step, from 23.0 MiB to 173 MiB, in mappings`; empty
/// unless it rises.
std::string describe_resident_rise(const growth::Summary& process, Advice advice);
/// That it is steady, or why that cannot be told. Empty if it rises, or there is nothing to say.
std::string describe_level_resident(const growth::Summary& process);
/// `in mappings`, `in CPython's arenas` or `in threads' stacks`; empty for the heap.
std::string describe_kind(profile::MemoryKind kind,
                          analysis::ManagedHeap heap = analysis::ManagedHeap::none);
/// How to see the objects in such a heap; empty for none.
std::string describe_managed_heap(analysis::ManagedHeap heap);
/// For a process that lacks the series asked for, or has none: what it has instead.
std::string describe_missing_series(const growth::Summary& process);
/// The clauses of a cause's headline: `+2.93 KiB a step`, `in 6 stacks`, `on ranks 0-1`.
std::vector<std::string> describe_rate(const growth::Cause& cause,
                                       std::span<const growth::Summary> processes);
/// For a function without lines, the parts of its rate, by the calls and callers that tell them
/// apart: `of which +900 B a step from handle_login`. Empty if there is only one.
std::vector<std::string> describe_routes(const growth::Cause& cause,
                                         const growth::Summary& process);
/// `+2.93 KiB a step`
std::string describe_bytes_rate(double rate, const growth::Summary& process);
/// `linear: +1 block a step, from step 1`
std::string describe_pattern(const growth::Site& site, const growth::Summary& process);
/// `38 blocks from the first 48 steps are still alive; the others live about 8 steps`
std::string describe_ages(const growth::Ages& ages, const growth::Summary& process);
/// What --ignore left out: `+4.26 KiB a step, in 19 stacks`.
std::string describe_ignored(const growth::MergedGrowth& merged);
/// `400 B in 100 blocks`
std::string describe_last_size(const growth::Site& site);
/// The forecast, what the verdict rests on, and what would sharpen it.
std::vector<std::string> growth_footnotes(const growth::Summary& process);
/// `--snapshot-at=Plate::diffuse`, quoted for a shell where that is needed.
std::string snapshot_option(const growth::StepFunction& function);
/// The sentence that leads up to that option.
std::string describe_step_function(const growth::StepFunction& function);
/// `4 B`, `0.25 B`, `1.50 KiB`
std::string format_fractional_size(double bytes);

}  // namespace heapscope::report
