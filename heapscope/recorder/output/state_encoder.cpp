#include "heapscope/recorder/output/state_encoder.h"

namespace heapscope::recorder {

using format::Cohort;
using format::CohortFrees;

void StateEncoder::encode_frees(std::uint32_t epoch, Frees& frees) {
    payload_.uint(frees.by_size.size());
    for (const auto& [size, tally] : frees.by_size) {
        payload_.uint(size).uint(tally.freed).uint(tally.allocated);
    }
    if (frees.by_cohort.size() + frees.by_caller.size() + frees.preexisting.size() > 0) {
        encode_cohorts(epoch, frees.by_cohort);
        for (const auto& [key, sum] : frees.by_caller) {
            if (sum.blocks != 0) {
                items_.add_item().uint(index_of(sum.caller)).uint(sum.size).sint(sum.blocks);
            }
        }
        items_.move_to(payload_);
    }
    if (frees.preexisting.size() > 0) {
        payload_.uint(frees.preexisting.size());
        for (const auto& [size, sum] : frees.preexisting) {
            payload_.uint(size).uint(sum.blocks);
        }
    }
    frees.clear();
}

void StateEncoder::encode_cohorts(std::uint32_t epoch, WordMap<CohortFrees>& cohorts) {
    // When thinning adds up states, their cohorts widen to what the later state can express.
    for (auto& [key, frees] : cohorts) {
        key = frees.site << 8 | Cohort::of(frees.cohort.first, epoch).code(epoch);
    }
    std::sort(cohorts.begin(), cohorts.end(),
              [](const auto& one, const auto& other) { return one.key < other.key; });
    std::uint64_t last_site = 0;
    CohortFrees sum;
    for (const auto* entry = cohorts.begin(); entry != cohorts.end(); ++entry) {
        const auto* next = entry + 1 != cohorts.end() ? entry + 1 : nullptr;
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
    sites_.move_to(payload_);
}

void StateEncoder::finish(const format::StateHead& head, std::uint32_t epoch, Frees& frees,
                          Encoder& out) {
    if (!mapping_changes_.empty()) {
        out.record(format::RecordType::mappings, mapping_changes_.move_to(payload_));
    }
    encode_up_to_frees(head);
    encode_frees(epoch, frees);
    out.record(format::RecordType::state, payload_);
}

void StateEncoder::finish(const format::StateHead& head, format::Bytes frees, Encoder& out) {
    out.record(format::RecordType::state, encode_up_to_frees(head).raw(frees));
}

Encoder& StateEncoder::encode_up_to_frees(const format::StateHead& head) {
    payload_.uint(static_cast<std::uint64_t>(head.kind)).uint(head.flags).uint(head.name);
    return changes_.move_to(payload_.fields(head.gauge_changes));
}

}  // namespace heapscope::recorder
