#include "heapscope/cli/ranking_options.h"

#include <fmt/format.h>

#include <algorithm>

#include "heapscope/analysis/outside_heap.h"
#include "heapscope/report/selection.h"

namespace heapscope::cli {
namespace {

constexpr std::size_t unset = SIZE_MAX;

std::optional<std::int64_t> change_of(const std::optional<analysis::Level>& level) {
    return level ? std::optional(level->change()) : std::nullopt;
}

}  // namespace

void RankingArguments::declare(Options& options, bool has_roots) {
    style_ = output_style();
    declare_inputs(options, input);
    std::vector<std::string> groupings = report::grouping_names();
    if (has_roots) {
        groupings.emplace_back("root");
    }
    options.choice("--by", groupings, "What a row stands for [function]", [this](std::size_t i) {
        is_by_root_ = i == report::grouping_names().size();
        query_.grouping = is_by_root_ ? query_.grouping : static_cast<analysis::Grouping>(i);
    });
    options.choice("--metric", report::metric_names(),
                   "Live bytes or blocks; or the bytes allocated, the allocations, or those of "
                   "them that were freed before the next [bytes]",
                   [this](std::size_t i) { query_.metric = static_cast<profile::Counter>(i); });
    options.choice("--kind", report::kind_names(),
                   "Show only mappings or threads' stacks [heap, with the others below it]",
                   [this](std::size_t i) { kind_ = static_cast<profile::MemoryKind>(i); });
    declare_patterns(options, "--focus", input.rules.focus,
                     "Only stacks through this function, file, FILE:LINE or library");
    declare_ignore(options, input.rules);
    input.rules.ignores_programs = true;
    options.flag("--cum", query_.by_cumulative, "Sort by the cumulative column");
    rows_.declare(options, "Rows to show");
    options.number("--depth", callers_, 0, 10'000,
                   "With --by stack, the callers that tell stacks apart [5; in JSON, all]");
    options.flag("--runtime-frames", query_.runtime_frames,
                 "Charge the innermost frame, even inside a language runtime");
    options.flag("--inherited", inherited_, "Show the blocks inherited through fork instead");
    options.flag("--full-names", style_.full_names, "Do not shorten names and paths");
    declare_width(options, style_);
    options.flag("--json", json, "Print JSON");
}

void RankingArguments::settle() {
    query_.by_short_names = !json && !style_.full_names;
    style_.callers = callers_ == unset ? style_.callers : callers_;
    if (callers_ != unset || !json) {
        query_.callers = style_.callers;
    }
}

std::string_view RankingArguments::option_for_stacks() const {
    for (const auto& [is_given, name] :
         {std::pair{query_.metric != profile::Counter::live_bytes, "--metric"},
          {kind_ != profile::MemoryKind::heap, "--kind"},
          {input.read_options.thread.has_value(), "--thread"},
          {!input.rules.focus.empty(), "--focus"},
          {!input.rules.ignore.empty(), "--ignore"},
          {query_.by_cumulative, "--cum"},
          {callers_ != unset, "--depth"},
          {query_.runtime_frames, "--runtime-frames"},
          {inherited_, "--inherited"}}) {
        if (is_given) {
            return name;
        }
    }
    return "";
}

analysis::Ranking RankingArguments::rank(const analysis::Selection& selection) const {
    analysis::Ranking ranking = analysis::rank(selection.table, query_);
    // A Massif file counts no blocks, so in a comparison with one every row would seem to differ.
    std::erase_if(ranking.rows, [&](const analysis::Row& row) {
        return !selection.has.block_counts && row.flat[query_.metric] == 0 &&
               row.cumulative[query_.metric] == 0;
    });
    return ranking;
}

bool RankingArguments::has_content(const analysis::Selection& selection) const {
    const analysis::Ranking ranking = rank(selection);
    return !ranking.rows.empty() || ranking.total[query_.metric] != 0 ||
           (selection.unrecorded && selection.unrecorded->change() != 0);
}

void RankingArguments::write_table(report::JsonWriter& out,
                                   const analysis::Selection& selection) const {
    const analysis::Ranking ranking = rank(selection);
    const report::RankingView shown = view(selection);
    report::write_totals(out, shown, ranking);
    if (selection.is_comparison()) {
        const std::int64_t before = ranking.total_before[profile::Counter::live_bytes];
        out.field("from_bytes", before)
            .field("to_bytes", before + ranking.total[profile::Counter::live_bytes]);
    }
    report::write_rows(out.key("rows"), shown, ranking.rows);
    report::write_shares(out.key("processes"), shown, selection.processes);
}

void RankingArguments::write_fields(report::JsonWriter& out,
                                    const analysis::Selection& selection) const {
    write_table(out, selection);
    for (const profile::MemoryKind kind : analysis::kinds_outside_heap) {
        const auto outside =
            std::ranges::find(selection.outside_heap, kind, &analysis::Selection::kind);
        if (out.key(report::kind_key(kind)); outside == selection.outside_heap.end()) {
            out.null();
        } else {
            write_table(out.begin_object(), *outside);
            out.field("unrecorded_bytes", change_of(outside->unrecorded)).end();
        }
    }
    for (const auto& [name, level] : {std::pair{"reserved_bytes", selection.reserved},
                                      {"program_resident_bytes", selection.resident}}) {
        out.field(name, change_of(level));
    }
    out.field("attached", !selection.has.whole_heap);
}

report::RankingView RankingArguments::view(const analysis::Selection& selection) const {
    return {selection.table, query_, style_, most_rows(), selection.has.block_counts,
            selection.kind};
}

std::string RankingArguments::caveats(const analysis::Selection& selection,
                                      const analysis::Ranking& ranking) const {
    std::string out;
    const auto add = [&](std::string_view text) { out += report::wrap("", text, style_.width); };
    if (const auto thread = input.read_options.thread) {
        add(report::describe_thread_filter(*thread));
    }
    if (!input.rules.focus.empty() || !input.rules.ignore.empty()) {
        add(fmt::format("--focus and --ignore leave {}.",
                        view(selection).amount(ranking.selected[query_.metric])));
    }
    if (inherited_) {
        add(selection.processes.size() == 1
                ? "These are the blocks inherited through fork."
                : "These are the blocks inherited through fork, once for each heir.");
    } else if (selection.inherited_bytes != 0) {
        add(fmt::format("Not counted: {}{} inherited through fork; see --inherited.",
                        selection.processes.size() == 1 ? "" : "up to ",
                        report::format_size(selection.inherited_bytes)));
    }
    if (const std::string text = report::describe_unrecorded(selection); !text.empty()) {
        add(text);
    }
    if (const std::string limits = report::describe_limits(selection.has); !limits.empty()) {
        add(limits);
    }
    return out;
}

}  // namespace heapscope::cli
