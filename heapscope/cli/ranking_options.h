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

    const analysis::RankingQuery& query() const { return query_; }
    analysis::StackSelector selector() const { return {input, query_.metric, inherited_, true}; }

    analysis::Ranking rank(const analysis::Selection& selection);
    report::RankingView view(const analysis::Selection& selection) const;

    /// Lines on what the table leaves out.
    std::string caveats(const analysis::Selection& selection,
                        const analysis::Ranking& ranking) const;

private:
    analysis::RankingQuery query_;
    report::Style style_;
    std::size_t most_rows_ = SIZE_MAX;
    std::size_t callers_ = SIZE_MAX;
    bool inherited_ = false;
};

}  // namespace heapscope::cli
