// What `top` and `diff` share.
#pragma once

#include "heapscope/cli/input_options.h"
#include "heapscope/report/ranking.h"

namespace heapscope::cli {

class RankingArguments {
public:
    analysis::Inputs input;
    bool json = false;

    void declare(Options& options);
    /// Works out the defaults that depend on other options. Call it before the rest.
    void settle();

    const analysis::RankingQuery& query() const { return query_; }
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
    std::size_t most_rows_ = SIZE_MAX;
    std::size_t callers_ = SIZE_MAX;
    bool inherited_ = false;
    profile::MemoryKind kind_ = profile::MemoryKind::heap;
};

}  // namespace heapscope::cli
