#include "heapscope/recorder/output/profile_writer.h"

#include "config.h"
#include "heapscope/recorder/output/record_swap.h"

namespace heapscope::recorder {
namespace {

using format::RecordType;
using format::StateKind;

constexpr std::uint64_t short_life_us = 2'000'000;
/// Up to this many inherited sites are written as they are, since sums would save little.
constexpr std::uint32_t few_sites = 16;

std::string_view name_of(Origin origin) {
    if (origin == Origin::root) {
        return "root";
    }
    return origin == Origin::fork ? "fork" : "exec";
}

std::string_view what_is_measured(const protocol::Options& options) {
    if (!options.heap) {
        return "none";
    }
    return options.pages_as_heap ? "pages" : "heap";
}

ListEncoder describe_process(const protocol::Options& options, const Identity& identity,
                             const Program& program, const OutputFile& massif_file) {
    namespace key = format::process_key;
    ListEncoder pairs;
    const auto add = [&](std::string_view name, const auto& value) {
        pairs.add_item().text(name).text(TextBuffer::of(value).view());
    };
    add(key::pid, identity.pid);
    add(key::parent_pid, identity.parent_pid);
    add(key::run, identity.run);
    add(key::host, identity.host);
    if (identity.rank) {
        add(key::rank, *identity.rank);
    }
    if (identity.job_size) {
        add(key::job_size, *identity.job_size);
    }
    add(key::origin, name_of(identity.origin));
    add(key::start_unix_us, identity.start_unix_us);
    for (const std::string_view argument : program.arguments) {
        add(key::arg, argument);
    }
    for (const std::string_view option : options.given) {
        add(key::option, option);
    }
    add(key::cwd, program.working_folder);
    add(key::engine, program.engine);
    add(key::version, PACKAGE_VERSION);
    add(key::time_unit, name_of(options.time_unit));
    add(key::measures, what_is_measured(options));
    if (options.stacks) {
        add(key::stacks, "yes");
    }
    if (options.mappings) {
        add(key::mappings, "yes");
    }
    if (program.is_attached) {
        add(key::attached, "yes");
    }
    add(key::addresses, "object");
    if (massif_file.is_open()) {
        add(key::massif_file, massif_file.path());
    }
    add(key::threshold, TextBuffer().fixed(options.threshold, 6));
    add(key::max_snapshots, options.max_snapshots);
    return pairs;
}

}  // namespace

void ProfileWriter::begin(const Identity& identity, const Program& program) {
    if (!is_open()) {
        return;
    }
    // A pipe could not be rewritten if the child lived on.
    may_be_short_lived_ = identity.origin == Origin::fork && files_.profile.is_regular();
    if (may_be_short_lived_ && sites_.inherited_count() > few_sites) {
        inherited_.emplace(sites_, definitions_);
    }
    check(files_.profile.truncate(0));
    unwritten_.raw(format::encode_header(header_));
    describe_process(options_, identity, program, files_.massif).move_to(payload_);
    unwritten_.record(RecordType::process, payload_);
    write_out();
}

void ProfileWriter::add_site(SiteId site, const format::Counters& changes) {
    if (!is_open() || changes.mask() == 0) {
        return;
    }
    if (inherited_ && sites_.is_inherited(site)) {
        inherited_->add_site(site, changes);
        return;
    }
    state_.add_site(definitions_.number_of(site), changes);
    constexpr std::size_t most_buffered = std::size_t{256} << 10;
    if (unwritten_.size() > most_buffered) {
        write_out();
    }
}

void ProfileWriter::add_mapping_site(SiteId site, const format::Counters& changes) {
    if (!is_open()) {
        return;
    }
    if (sites_.belongs_to_parent(site)) {
        held_mappings_[index_of(site)] += changes;
    } else {
        state_.add_mapping_site(definitions_.number_of(site), changes);
    }
}

void ProfileWriter::add_state(State state, Frees& frees) {
    if (!is_open()) {
        return;
    }
    if (state.kind == StateKind::requested || state.kind == StateKind::timed ||
        (state.flags & format::state_flag::inspected) != 0 ||
        std::cmp_greater_equal(state.gauges[format::Gauge::wall_us], short_life_us)) {
        may_be_short_lived_ = false;
    }
    if (inherited_) {
        inherited_->add_sums_to(state_);
    }
    if (!may_be_short_lived_) {
        for (const auto& [site, changes] : held_mappings_) {
            state_.add_mapping_site(definitions_.number_of(static_cast<SiteId>(site)), changes);
        }
        held_mappings_.clear();
    }
    if (HistoryGrid::governs(state.kind, state.flags) && !grid_.admit(state.kind, state.gauges)) {
        state.kind = StateKind::checkpoint;
        state.flags &= ~format::state_flag::sample;
    }
    const format::StateHead head{state.kind, state.flags, definitions_.number_of(state.name),
                                 state.gauges - std::exchange(gauges_, state.gauges)};
    for (auto& [key, sum] : frees.by_cohort) {
        sum.site = definitions_.number_of(static_cast<SiteId>(sum.site));
    }
    definitions_.flush();
    const std::size_t before = unwritten_.size();
    state_.finish(head, format::epoch_of(state.gauges), frees, unwritten_);
    const std::size_t record_bytes = unwritten_.size() - before;
    marks_.add(head, record_bytes);
    if (state.kind == StateKind::checkpoint && !HistoryGrid::governs(state.kind, state.flags)) {
        checkpoint_bytes_ += record_bytes;
    }
}

void ProfileWriter::add_inspection(const InspectionResult& inspection) {
    if (!is_open()) {
        return;
    }
    SiteListEncoder sites;
    for (const InspectedSite& site : inspection.sites) {
        sites.add(definitions_.number_of(site.site), site.use);
    }
    Encoder holders = encode_holders(inspection.holders, definitions_);
    definitions_.flush();
    const format::InspectionHead& head = inspection.head;
    payload_.uint(index_of(head.reason)).uint(head.flags).text(head.allocator).fields(head.totals);
    unwritten_.record(RecordType::inspection, sites.move_to(payload_));
    unwritten_.record(RecordType::holders, holders);
}

void ProfileWriter::add_switch(bool recording, const format::Gauges& gauges) {
    if (is_open()) {
        payload_.uint(recording ? 1 : 0).uint(gauges[format::Gauge::time]);
        unwritten_.record(RecordType::recording, payload_.uint(gauges[format::Gauge::wall_us]));
    }
}

void ProfileWriter::add_thread(std::uint32_t number, std::uint64_t system_id,
                               std::string_view name) {
    unwritten_.record(RecordType::thread, payload_.uint(number).uint(system_id).text(name));
}

void ProfileWriter::add_note(std::string_view code, std::string_view message) {
    unwritten_.record(RecordType::note, payload_.text(code).text(message));
}

void ProfileWriter::add_title(std::string_view title) {
    const std::size_t before = unwritten_.size();
    unwritten_.record(RecordType::title, payload_.text(title));
    checkpoint_bytes_ += unwritten_.size() - before;
    ++marks_.titles;
}

// Thinning needs room for a second copy. With snapshots held to a third of the limit and
// checkpoints to an eighth, the file stays within it even then.
void ProfileWriter::commit() {
    write_out();
    if (!may_be_short_lived_) {
        itemize_inherited();
    }
    const std::uint64_t limit = options_.max_profile_bytes;
    // The threshold grows with the file, so that the cost of thinning stays in proportion to what
    // was written.
    constexpr std::uint64_t small_file_room = std::uint64_t{256} << 10;
    if (checkpoint_bytes_ >
        std::max(std::min(limit / 8, small_file_room), files_.profile.size() / 5)) {
        thin();
    }
    if (marks_.history_bytes > std::max(limit / 3, irreducible_history_bytes_ / 4 * 5)) {
        while (is_open() && marks_.history_bytes > limit / 4 && grid_.coarsen()) {
            thin();
        }
        irreducible_history_bytes_ = marks_.history_bytes;
    }
}

void ProfileWriter::end(format::EndReason reason) {
    write_out();
    if (!may_be_short_lived_ && checkpoint_bytes_ > files_.profile.size() / 8) {
        thin();
    }
    unwritten_.record(RecordType::end, payload_.uint(static_cast<std::uint64_t>(reason)));
    write_out();
}

void ProfileWriter::pass_time(std::uint64_t wall_us) {
    if (may_be_short_lived_ && wall_us >= short_life_us) {
        may_be_short_lived_ = false;
        commit();
    }
}

void ProfileWriter::write_out() {
    if (is_open()) {
        check(files_.profile.append(unwritten_.bytes()));
    }
    unwritten_.clear();
}

void ProfileWriter::itemize_inherited() {
    if (inherited_ && !inherited_->empty() && is_open()) {
        RecordSwap swap(files_.profile, header_);
        Vector<std::uint8_t> records;
        int error = swap.read(format::header_bytes, swap.old_end() - format::header_bytes, records);
        if (error == 0) {
            inherited_->define_sites();
            records.append(unwritten_.bytes());
            unwritten_.clear();
            Encoder itemized;
            marks_ = inherited_->itemize(records, itemized);
            error = swap.replace_with(itemized.bytes());
        }
        check(error);
    }
    inherited_.reset();
}

void ProfileWriter::thin() {
    // Put the inherited sites back first. They are matched to the states by position, which
    // thinning would upset.
    may_be_short_lived_ = false;
    itemize_inherited();
    checkpoint_bytes_ = 0;
    if (!files_.profile.is_regular()) {
        marks_.history_bytes = 0;
    } else if (is_open()) {
        check(thin_profile(files_.profile, header_, grid_, marks_));
    }
}

// The file is closed after a failure, because each state holds only differences from the one
// before.
void ProfileWriter::check(int error) {
    if (error != 0) {
        files_.report_failure(files_.profile, error);
        files_.profile.close();
    }
}

}  // namespace heapscope::recorder
