#include "heapscope/analysis/growth/merged.h"

#include <algorithm>
#include <tuple>

#include "heapscope/analysis/growth/sites.h"
#include "heapscope/analysis/growth/thresholds.h"

namespace heapscope::growth {
namespace {

/// Over time, a process too short to judge must not keep the others from a verdict.
bool is_negligible(const Summary& process, std::size_t samples) {
    return process.basis == Basis::time && (samples < threshold::samples || process.too_brief);
}

/// The process with the lowest key leads the report.
auto seriousness(const Summary& process) {
    return std::tuple(process.basis, is_negligible(process, process.samples), process.verdict,
                      -process.total_rate(), process.resident ? -process.resident->bytes_rate : 0,
                      -process.detectable_rate, -static_cast<double>(process.samples));
}

auto resident_seriousness(const Summary& process) {
    const Resident unknown;
    const Resident& resident = process.resident ? *process.resident : unknown;
    return std::tuple(process.basis, !process.resident, is_negligible(process, resident.samples),
                      resident.verdict, -resident.bytes_rate, -resident.last_bytes);
}

template <typename Sites>
void keep_worst(Sites& sites, std::size_t most) {
    std::ranges::stable_sort(sites, is_worse);
    sites.resize(std::min(sites.size(), most));
}

}  // namespace

void MergedGrowth::add(Growth growth) {
    processes_.push_back(std::move(growth.summary));
    const Summary& added = processes_.back();
    if (seriousness(added) < seriousness(lead())) {
        lead_ = processes_.size() - 1;
    }
    if (added.basis < basis_) {
        basis_ = added.basis;
        sites_.clear();
        growing_.clear();
        other_causes_.clear();
    }
    if (!counts(added)) {
        return;
    }
    for (Site& site : growth.sites) {
        site.process = processes_.size() - 1;
        sites_.push_back(std::move(site));
    }
    for (Cause& cause : growth.causes) {
        cause.process = processes_.size() - 1;
        Cause& kept = is_growing(cause.pattern) ? add_growing(std::move(cause))
                                                : other_causes_.emplace_back(std::move(cause));
        kept.is_in_process.resize(processes_.size());
        kept.is_in_process.back() = true;
    }
    keep_worst(sites_, max_sites_);
    keep_worst(other_causes_, max_sites_);
}

const Summary& MergedGrowth::resident_lead() const {
    return *std::ranges::min_element(processes_, {}, resident_seriousness);
}

const StepFunction* MergedGrowth::step_function() const {
    const auto largest = std::ranges::max_element(processes_, {}, &Summary::peak_bytes);
    return basis_ == Basis::time && largest->step_function ? &*largest->step_function : nullptr;
}

Cause& MergedGrowth::add_growing(Cause cause) {
    const auto [entry, is_new] =
        growing_.try_emplace({line_key(cause.stack.cause_place()), cause.kind});
    if (is_new) {
        entry->second = std::move(cause);
    } else {
        add_to(entry->second, std::move(cause));
    }
    return entry->second;
}

std::vector<const Cause*> MergedGrowth::growing_causes() const {
    std::vector<const Cause*> causes;
    causes.reserve(growing_.size());
    for (const auto& [line, cause] : growing_) {
        causes.push_back(&cause);
    }
    std::ranges::stable_sort(causes,
                             [](const Cause* a, const Cause* b) { return is_worse(*a, *b); });
    return causes;
}

std::vector<const Cause*> MergedGrowth::first_causes() const {
    std::vector<const Cause*> causes = growing_causes();
    for (const Cause& cause : other_causes_) {
        causes.push_back(&cause);
    }
    causes.resize(std::min(causes.size(), max_sites_));
    return causes;
}

std::set<std::int64_t> ranks_of(const Cause& cause, std::span<const Summary> processes) {
    std::set<std::int64_t> ranks;
    for (std::size_t i = 0; i < cause.is_in_process.size(); ++i) {
        if (const auto rank = processes[i].process.rank; rank && cause.is_in_process[i]) {
            ranks.insert(*rank);
        }
    }
    return ranks;
}

}  // namespace heapscope::growth
