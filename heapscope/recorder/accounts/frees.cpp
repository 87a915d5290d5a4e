#include "heapscope/recorder/accounts/frees.h"

namespace heapscope::recorder {

void Frees::add(const format::UnrecordedTally& tally) {
    format::UnrecordedTally& sum = by_size[tally.size];
    sum = {tally.size, sum.freed + tally.freed, sum.allocated + tally.allocated};
}

void Frees::add(const format::CallerFrees& frees) {
    format::CallerFrees& sum =
        by_caller[std::rotl(frees.size, format::caller_tag_bits) ^ index_of(frees.caller)];
    sum = {frees.caller, frees.size, sum.blocks + frees.blocks};
}

void Frees::add(const format::PreexistingFrees& frees) {
    format::PreexistingFrees& sum = preexisting[frees.usable_size];
    sum = {frees.usable_size, sum.blocks + frees.blocks};
}

void Frees::add(const Frees& other) {
    const auto add_all = [this](const auto& sums) {
        for (const auto& entry : sums) {
            add(entry.value);
        }
    };
    add_all(other.by_size);
    add_all(other.by_cohort);
    add_all(other.by_caller);
    add_all(other.preexisting);
}

void Frees::clear() {
    by_size.clear();
    by_cohort.clear();
    by_caller.clear();
    preexisting.clear();
}

}  // namespace heapscope::recorder
