#include "heapscope/profile/profile.h"

#include <algorithm>

namespace heapscope::profile {

std::string_view name_of(MemoryKind kind) {
    if (kind == MemoryKind::heap) {
        return "heap";
    }
    return kind == MemoryKind::mapping ? "mapping" : "stack";
}

bool Profile::ever_recorded() const {
    return std::any_of(recording_changes.begin(), recording_changes.end(),
                       [](const RecordingChange& change) { return change.on; }) ||
           std::any_of(states.begin(), states.end(), [](const State& state) {
               return state.recording || state.totals != Counters{};
           });
}

void Profile::add_lack(std::string_view code, std::string_view message) {
    if (const std::optional<LackKind> kind = format::kind_of_lack(code)) {
        lacks.push_back({*kind, std::string(code), std::string(message)});
    }
}

void Profile::mark_incomplete(std::string_view message) {
    complete = false;
    add_lack(format::lack_code::incomplete, message);
}

format::Bytes Profile::encode(std::span<const SiteChange> changes) {
    const std::size_t room = (1 + changes.size()) * format::max_uint_bytes +
                             changes.size() * Counters::max_encoded_bytes;
    scratch_.resize(std::max(scratch_.size(), room));
    std::uint8_t* out = format::put_uint(scratch_.data(), changes.size());
    std::int64_t previous = 0;
    for (const auto& [id, change] : changes) {
        const auto number = static_cast<std::int64_t>(id);
        out = change.put(format::put_sint(out, number - previous));
        previous = number;
    }
    return {scratch_.data(), out};
}

void Profile::add_state(const State& state, std::span<const SiteChange> changes,
                        format::Bytes frees, std::span<const SiteChange> mapping_changes) {
    frees_.add(frees);
    changes_.add(encode(changes));
    mapping_changes_.add(encode(mapping_changes));
    if (state.is_snapshot()) {
        snapshots.push_back(states.size());
    }
    states.push_back(state);
}

}  // namespace heapscope::profile
