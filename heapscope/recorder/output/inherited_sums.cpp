#include "heapscope/recorder/output/inherited_sums.h"

namespace heapscope::recorder {
namespace {

using format::RecordType;

/// The process record counts too, since it must stay in front.
bool is_definition(RecordType type) {
    return type == RecordType::process || type == RecordType::strings ||
           type == RecordType::frames || type == RecordType::stacks || type == RecordType::sites;
}

template <typename Visit>
void for_each_record(format::Bytes records, Visit visit) {
    format::Record record;
    while ((record = format::decode_record(records)).status == format::RecordStatus::ok) {
        visit(record, records.first(record.total_bytes));
        records = records.subspan(record.total_bytes);
    }
}

}  // namespace

void InheritedSums::add_site(SiteId site, const format::Counters& changes) {
    const std::uint32_t thread = sites_[site].thread;
    threads_.grow_to(thread + 1);
    threads_[thread].changes += changes;
    next_state_.add_item().uint(index_of(site)).fields(changes);
}

void InheritedSums::add_sums_to(StateEncoder& state) {
    next_state_.move_to(log_);
    for (std::uint32_t number = 0; number < threads_.count(); ++number) {
        Thread& thread = threads_[number];
        if (thread.changes.mask() == 0) {
            continue;
        }
        if (!thread.site) {
            thread.site = definitions_.add_inherited_sum(number);
            is_sum_.grow_to(*thread.site + 1);
            is_sum_[*thread.site] = true;
        }
        state.add_site(*thread.site, std::exchange(thread.changes, {}));
    }
}

template <typename Visit>
void InheritedSums::read_state(format::Cursor& log, Visit visit) {
    for (std::size_t left = log.count(); left > 0; --left) {
        const auto site = static_cast<SiteId>(log.uint());
        visit(site, format::Counters::read(log));
    }
}

void InheritedSums::define_sites() {
    for (format::Cursor log(log_.bytes()); log.remaining() > 0;) {
        read_state(log,
                   [&](SiteId site, const format::Counters&) { definitions_.number_of(site); });
    }
    definitions_.flush();
}

StateMarks InheritedSums::itemize(format::Bytes records, Encoder& out) {
    // Definitions are numbered in order, so they can all move ahead of the first state.
    for_each_record(records, [&](const format::Record& record, format::Bytes encoded) {
        if (is_definition(record.type)) {
            out.raw(encoded);
        }
    });
    StateMarks marks;
    StateEncoder state;
    format::Cursor log(log_.bytes());
    for_each_record(records, [&](const format::Record& record, format::Bytes encoded) {
        if (record.type != RecordType::state) {
            marks.titles += record.type == RecordType::title ? 1 : 0;
            out.raw(is_definition(record.type) ? format::Bytes() : encoded);
            return;
        }
        read_state(log, [&](SiteId site, const format::Counters& changes) {
            state.add_site(definitions_.number_of(site), changes);
        });
        format::Cursor in(record.payload);
        const format::StateHead head = format::read_state_head(in);
        format::read_site_changes(in, [&](std::uint64_t site, const format::Counters& changes) {
            if (site >= is_sum_.size() || !is_sum_[site]) {
                state.add_site(static_cast<std::uint32_t>(site), changes);
            }
        });
        const std::size_t before = out.size();
        state.finish(head, in.rest(), out);
        marks.add(head, out.size() - before);
    });
    return marks;
}

}  // namespace heapscope::recorder
