// What holds the blocks of a cause, according to the inspections of the span that was judged.
#pragma once

#include "heapscope/analysis/growth/span.h"
#include "heapscope/analysis/inspections/holder.h"

namespace heapscope::growth {

struct HeldBy {
    /// By `weight_of`, the heaviest first. Empty if no scan saw the blocks.
    std::vector<analysis::Holder> holders;
    bool is_by_gain = false;  ///< the weights are gains since an earlier scan
    /// The scan came after `main` had returned, so what its locals held looks lost.
    bool is_at_exit = false;
    bool has_unseen = false;  ///< the scan could not read all that may hold pointers

    /// What the holder gained, or without an earlier scan what it has.
    std::int64_t weight_of(const analysis::Holder& holder) const;
    double share_of(const analysis::Holder& holder) const;
    /// Adds the holders of the same cause in another process.
    void add(HeldBy other);
    void sort();
};

/// Why a process's causes may have no holders.
struct MissingHolders {
    enum class Reason : std::uint8_t {
        no_inspection,
        refused,      ///< the run could not inspect, and `detail` is what it said
        failed_scan,  ///< `detail` is the problem
        no_record,
        other_time,  ///< there are scans, but none at a time when the blocks were there
    };

    Reason reason = Reason::no_inspection;
    std::string detail;
};

MissingHolders why_no_holders(const profile::Profile& profile);

class CauseHolders {
public:
    CauseHolders(const analysis::CodeModel& code, const Span& span);

    /// `fingerprints` are those of the cause's stacks. The line's other stacks do not grow, and
    /// may have other holders.
    HeldBy find(const std::set<std::size_t>& fingerprints);

private:
    struct Scan {
        const profile::Inspection* inspection = nullptr;
        bool is_at_exit = false;
        std::unordered_map<std::size_t, analysis::Holdings> by_fingerprint;
        std::optional<analysis::HolderFinder> finder;  ///< made when first needed

        analysis::Holdings holdings_of(const std::set<std::size_t>& fingerprints) const;
    };

    analysis::HolderFinder& finder_of(Scan& scan) const;

    const analysis::CodeModel& code_;
    std::vector<Scan> scans_;
};

}  // namespace heapscope::growth
