// What `top` and `diff` share.
#pragma once

#include "heapscope/cli/input_options.h"
#include "heapscope/cli/output.h"
#include "heapscope/report/ranking.h"

namespace heapscope::cli {

class RankingArguments {
public:
    analysis::Inputs input;
    bool json = false;

    /// With `has_roots`, `--by` also takes `root`.
    void declare(Options& options, bool has_roots = false);
    /// Works out the defaults that depend on other options. Call it before the rest.
    void settle();

    const analysis::RankingQuery& query() const { return query_; }
    bool is_by_root() const { return is_by_root_; }
    /// An option that was given and has a meaning only for stacks; empty if there is none.
    std::string_view option_for_stacks() const;
    const report::Style& style() const { return style_; }
    std::size_t most_rows() const { return rows_.most(json); }
    analysis::StackSelector selector() const {
        return {input, query_.metric, inherited_, true, kind_};
    }

    analysis::Ranking rank(const analysis::Selection& selection) const;
    /// Whether a kind outside the heap has anything to show.
    bool has_content(const analysis::Selection& selection) const;
    report::RankingView view(const analysis::Selection& selection) const;

    /// Lines on what the table leaves out.
    std::string caveats(const analysis::Selection& selection,
                        const analysis::Ranking& ranking) const;

    /// Writes the fields of `top --json` or `diff --json` into the open object.
    void write_fields(report::JsonWriter& out, const analysis::Selection& selection) const;

private:
    void write_table(report::JsonWriter& out, const analysis::Selection& selection) const;

    analysis::RankingQuery query_;
    report::Style style_;
    RowLimit rows_{20};
    bool is_by_root_ = false;
    std::size_t callers_ = SIZE_MAX;
    bool inherited_ = false;
    profile::MemoryKind kind_ = profile::MemoryKind::heap;
};

}  // namespace heapscope::cli
