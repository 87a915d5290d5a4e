#include "heapscope/recorder/output/thinning.h"

#include <cerrno>

#include "heapscope/recorder/output/record_swap.h"
#include "heapscope/recorder/output/state_encoder.h"

namespace heapscope::recorder {
namespace {

using format::RecordType;
using format::StateKind;

/// Copies records, and adds the differences of each dropped state to the next one that stays.
class Thinner {
public:
    Thinner(HistoryGrid& grid, const StateMarks& old_marks) : grid_(grid), old_marks_(old_marks) {}

    void add(const format::Record& record, format::Bytes encoded) {
        if (record.type == RecordType::state) {
            add_state(record.payload);
        } else if (record.type == RecordType::mappings) {
            format::Cursor in(record.payload);
            format::read_site_changes(
                in, [&](std::uint64_t site, const auto& changes) { mappings_[site] += changes; });
        } else if (record.type == RecordType::title) {
            if (++seen_titles_ == old_marks_.titles) {
                out.raw(encoded);
                marks.titles = 1;
            }
        } else if (record.type != RecordType::end) {
            out.raw(encoded);
        }
    }

    Encoder out;
    StateMarks marks;

private:
    void add_state(format::Bytes payload) {
        format::Cursor in(payload);
        format::StateHead head = format::read_state_head(in);
        gauges_ += head.gauge_changes;
        format::read_site_changes(
            in, [&](std::uint64_t site, const auto& changes) { sites_[site] += changes; });
        format::read_frees(in, format::epoch_of(gauges_),
                           [&](const auto& entry) { add_frees(entry); });
        const std::uint64_t number = seen_++;
        const bool wanted =
            head.kind == StateKind::requested ||
            (head.flags & format::state_flag::inspected) != 0 ||
            (HistoryGrid::governs(head.kind, head.flags) && grid_.admit(head.kind, gauges_));
        if (wanted || number == 0 || number == old_marks_.peak || number == old_marks_.stop ||
            seen_ == old_marks_.count) {
            head.gauge_changes = gauges_ - std::exchange(written_gauges_, gauges_);
            write_state(head);
        }
        // The states that showed recording on before it may all have been dropped.
        if (number == old_marks_.stop) {
            marks.stop = marks.count - 1;
        }
    }

    void add_frees(const auto& entry) { frees_.add(entry); }

    /// Drops the frees of blocks that no remaining snapshot saw alive. They would take up most of a
    /// thinned file.
    void add_frees(const format::CohortFrees& entry) {
        if (entry.cohort.first <= last_kept_epoch_) {
            frees_.add(entry);
        }
    }

    void write_state(const format::StateHead& head) {
        if (head.kind == StateKind::requested || head.kind == StateKind::timed) {
            last_kept_epoch_ = format::epoch_of(gauges_);
        }
        for (const auto& [site, changes] : sites_) {
            if (changes.mask() != 0) {
                state_.add_site(static_cast<std::uint32_t>(site), changes);
            }
        }
        for (const auto& [site, changes] : mappings_) {
            state_.add_mapping_site(static_cast<std::uint32_t>(site), changes);
        }
        const std::size_t before = out.size();
        state_.finish(head, format::epoch_of(gauges_), frees_, out);
        marks.add(head, out.size() - before);
        sites_.clear();
        mappings_.clear();
    }

    HistoryGrid& grid_;
    const StateMarks& old_marks_;
    std::uint64_t seen_ = 0;
    std::uint64_t seen_titles_ = 0;
    std::uint32_t last_kept_epoch_ = 0;
    format::Gauges gauges_;
    format::Gauges written_gauges_;
    WordMap<format::Counters> sites_;
    WordMap<format::Counters> mappings_;
    Frees frees_;
    StateEncoder state_;
};

/// Appends the thinned form of the old records.
int append_thinned(OutputFile& file, const RecordSwap& swap, Thinner& thinner) {
    const std::uint64_t end = swap.old_end();
    Vector<std::uint8_t> chunk;
    std::size_t needed = 0;
    for (std::uint64_t offset = format::header_bytes; offset < end;) {
        const std::uint64_t length =
            std::min<std::uint64_t>(std::max(RecordSwap::chunk_bytes, needed), end - offset);
        if (const int error = swap.read(offset, length, chunk)) {
            return error;
        }
        format::Bytes rest = chunk;
        format::Record record;
        while ((record = format::decode_record(rest)).status == format::RecordStatus::ok) {
            thinner.add(record, rest.first(record.total_bytes));
            rest = rest.subspan(record.total_bytes);
            offset += record.total_bytes;
        }
        needed = record.total_bytes;
        if (record.status != format::RecordStatus::cut_off ||
            (offset < end && needed > end - offset)) {
            return EIO;
        }
        if (const int error = file.append(thinner.out.bytes())) {
            return error;
        }
        thinner.out.clear();
    }
    return 0;
}

}  // namespace

int thin_profile(OutputFile& file, format::Header& header, HistoryGrid& grid, StateMarks& marks) {
    RecordSwap swap(file, header);
    if (const int error = swap.begin()) {
        return error;
    }
    grid.rewind();
    Thinner thinner(grid, marks);
    const int error = append_thinned(file, swap, thinner);
    // A copy that is longer than the original would overwrite itself.
    if (error != 0 || format::header_bytes + (file.size() - swap.old_end()) > swap.old_end()) {
        const int undo_error = swap.cancel();
        return error != 0 ? error : undo_error;
    }
    marks = thinner.marks;
    return swap.finish(swap.old_end());
}

}  // namespace heapscope::recorder
