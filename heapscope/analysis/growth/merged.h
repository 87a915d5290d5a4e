// One verdict on several processes. Of their sites, it keeps the worst and a sum for each line that
// grows.
#pragma once

#include "heapscope/analysis/growth/growth.h"

namespace heapscope::growth {

class MergedGrowth {
public:
    explicit MergedGrowth(std::size_t max_sites) : max_sites_(max_sites) {}

    void add(Growth growth);

    const std::vector<Summary>& processes() const { return processes_; }
    /// Those of the processes that count, in the order of `Growth::sites`.
    const std::vector<Site>& sites() const { return sites_; }
    /// Every growing cause, summed over the processes that count, worst first.
    std::vector<const Cause*> growing_causes() const;
    /// The first `max_sites` of those and of the causes that do not grow.
    std::vector<const Cause*> first_causes() const;
    std::size_t cause_count() const { return growing_.size() + total(&Summary::other_causes); }

    /// Whether a process counts in the verdict. If any process has steps, those without are taken
    /// for its shells and helpers. They are listed but not counted, as their short lives are all
    /// start-up.
    bool counts(const Summary& process) const { return process.basis == basis_; }

    /// The process whose verdict is reported: the fastest growing one. If all are steady, it is the
    /// one whose resident size rises fastest, or else the one whose noise could hide the most.
    /// `add` must have been called.
    const Summary& lead() const { return processes_[lead_]; }

    /// Among the processes that count, the one whose resident size fares worst.
    const Summary& resident_lead() const;

    /// The guess for the process with the largest heap, since the others are mostly its launchers
    /// and helpers. Null if it has none, or if any process has steps.
    const StepFunction* step_function() const;

    /// The sum of a member over the processes that count.
    template <typename Number>
    Number total(Number Summary::*member) const {
        Number sum = 0;
        for (const Summary& process : processes_) {
            sum += counts(process) ? process.*member : 0;
        }
        return sum;
    }

private:
    Cause& add_growing(Cause cause);

    std::size_t max_sites_;
    Basis basis_ = Basis::no_such_series;
    std::size_t lead_ = 0;
    std::vector<Summary> processes_;
    std::vector<Site> sites_;
    /// By `line_key` and kind.
    std::map<std::pair<std::string, profile::MemoryKind>, Cause> growing_;
    std::vector<Cause> other_causes_;
};

/// The MPI ranks on which a cause grows. `processes` are those that its positions refer to.
std::set<std::int64_t> ranks_of(const Cause& cause, std::span<const Summary> processes);

}  // namespace heapscope::growth
