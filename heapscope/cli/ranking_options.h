// What `top` and `diff` share.
#pragma once

#include "heapscope/cli/selection.h"

namespace heapscope::cli {

class RankingArguments {
public:
    InputArguments input;
    bool json = false;

    void declare(Options& options);

    const analysis::RankingQuery& query() const { return query_; }
    StackSelector selector() const { return {input, query_.metric, inherited_, true}; }

    /// Ranks the table, and warns of patterns that match nothing.
    analysis::Ranking rank(const Selection& selection);
    report::RankingView view(const Selection& selection) const;

    /// Lines on what the table leaves out.
    std::string caveats(const Selection& selection, const analysis::Ranking& ranking) const;

private:
    analysis::RankingQuery query_;
    report::Style style_;
    std::size_t most_rows_ = SIZE_MAX;
    std::size_t callers_ = SIZE_MAX;
    bool inherited_ = false;
};

}  // namespace heapscope::cli
