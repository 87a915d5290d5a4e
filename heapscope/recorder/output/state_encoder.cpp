#include "heapscope/recorder/output/state_encoder.h"

namespace heapscope::recorder {

using format::Cohort;
using format::CohortFrees;

void Frees::add(const format::UnrecordedTally& tally) {
    format::UnrecordedTally& sum = by_size_[tally.size];
    sum = {tally.size, sum.freed + tally.freed, sum.allocated + tally.allocated};
}

void Frees::add(const format::CallerFrees& frees) {
    format::CallerFrees& sum =
        by_caller_[std::rotl(frees.size, format::caller_tag_bits) ^ index_of(frees.caller)];
    sum = {frees.caller, frees.size, sum.blocks + frees.blocks};
}

void Frees::move_to(Encoder& out, std::uint32_t epoch) {
    out.uint(by_size_.size());
    for (const auto& [size, tally] : by_size_) {
        out.uint(size).uint(tally.freed).uint(tally.allocated);
    }
    if (by_cohort_.size() + by_caller_.size() > 0) {
        encode_cohorts(out, epoch);
        for (const auto& [key, frees] : by_caller_) {
            if (frees.blocks != 0) {
                items_.add_item().uint(index_of(frees.caller)).uint(frees.size).sint(frees.blocks);
            }
        }
        items_.move_to(out);
    }
    clear();
}

void Frees::encode_cohorts(Encoder& out, std::uint32_t epoch) {
    // When thinning adds up states, their cohorts widen to what the later state can express.
    for (auto& [key, frees] : by_cohort_) {
        key = frees.site << 8 | Cohort::of(frees.cohort.first, epoch).code(epoch);
    }
    std::sort(by_cohort_.begin(), by_cohort_.end(),
              [](const auto& one, const auto& other) { return one.key < other.key; });
    std::uint64_t last_site = 0;
    CohortFrees sum;
    for (const auto* entry = by_cohort_.begin(); entry != by_cohort_.end(); ++entry) {
        const auto* next = entry + 1 != by_cohort_.end() ? entry + 1 : nullptr;
        sum.blocks += entry->value.blocks;
        sum.bytes += entry->value.bytes;
        if (next == nullptr || next->key != entry->key) {
            items_.add_item().uint(entry->key & 0xff).uint(sum.blocks).uint(sum.bytes);
            sum = {};
        }
        if (const std::uint64_t site = entry->value.site;
            next == nullptr || next->value.site != site) {
            const auto distance = static_cast<std::int64_t>(site - std::exchange(last_site, site));
            items_.move_to(sites_.add_item().sint(distance));
        }
    }
    sites_.move_to(out);
}

void Frees::clear() {
    by_size_.clear();
    by_cohort_.clear();
    by_caller_.clear();
}

void StateEncoder::finish(const format::StateHead& head, std::uint32_t epoch, Frees& frees,
                          Encoder& out) {
    frees.move_to(encode_up_to_frees(head), epoch);
    out.record(format::RecordType::state, payload_);
}

void StateEncoder::finish(const format::StateHead& head, format::Bytes frees, Encoder& out) {
    out.record(format::RecordType::state, encode_up_to_frees(head).raw(frees));
}

Encoder& StateEncoder::encode_up_to_frees(const format::StateHead& head) {
    payload_.uint(static_cast<std::uint64_t>(head.kind)).uint(head.flags).uint(head.name);
    sites_.move_to(payload_.fields(head.gauge_changes));
    last_site_ = 0;
    return payload_;
}

}  // namespace heapscope::recorder
