#include "heapscope/profile/profile_parser.h"

#include <fmt/format.h>

#include <utility>

#include "heapscope/base/units.h"
#include "heapscope/profile/error.h"
#include "heapscope/profile/limits.h"

namespace heapscope::profile {
namespace {

using format::Cursor;
using format::RecordType;

void set_key(Process& process, std::string_view key, std::string_view value) {
    namespace keys = format::process_key;
    for (const auto& [name, number] : {std::pair{keys::pid, &process.pid},
                                       {keys::parent_pid, &process.parent_pid},
                                       {keys::rank, &process.rank},
                                       {keys::job_size, &process.job_size},
                                       {keys::start_unix_us, &process.start_unix_us}}) {
        if (key == name) {
            *number = parse_count(value);
        }
    }
    for (const auto& [name, text] : {std::pair{keys::run, &process.run},
                                     {keys::host, &process.host},
                                     {keys::origin, &process.origin},
                                     {keys::cwd, &process.cwd},
                                     {keys::engine, &process.engine},
                                     {keys::time_unit, &process.time_unit},
                                     {keys::measures, &process.measures},
                                     {keys::massif_file, &process.massif_file}}) {
        if (key == name) {
            *text = value;
        }
    }
    if (key == keys::arg && process.command.empty()) {
        process.program = process.command = value;
    } else if (key == keys::arg) {
        process.command.append(" ").append(value);
    } else if (key == keys::option) {
        process.options.emplace_back(value);
    } else if (key == keys::stacks) {
        process.measures_stacks = value == "yes";
    }
    process.keys.emplace_back(key, value);
}

}  // namespace

ProfileParser::ProfileParser(const std::string& path, const ReadOptions& options)
    : records_(path), options_(options) {
    profile_.path = path;
    profile_.only_thread = options.thread;
}

void ProfileParser::feed(format::Bytes bytes) {
    records_.feed(bytes, [this](const format::Record& record) {
        read_record(record);
        return !(options_.process_only && has_process_);
    });
}

Profile ProfileParser::finish() {
    if (!has_process_) {
        throw BlankFile(fmt::format("{}: cut off at byte {}, before its first whole record",
                                    profile_.path, records_.offset()));
    }
    if (records_.cut_off() && !options_.process_only) {
        profile_.mark_incomplete(fmt::format(
            "cut off after byte {}; read up to the last whole record", records_.offset()));
    } else if (!profile_.complete) {
        profile_.mark_incomplete(
            "incomplete: the process is still running or was killed, or the file is cut off");
    }
    return std::move(profile_);
}

std::size_t ProfileParser::read_table_size(Cursor& in, std::size_t size) const {
    const std::size_t count = in.count();
    if (size + count > limits::table_entries) {
        records_.refuse(
            fmt::format("a table passes the limit of {} entries", limits::table_entries));
    }
    return count;
}

void ProfileParser::refuse_undefined(std::uint64_t number, std::string_view what) const {
    records_.refuse(fmt::format("{} {} is used before it is defined", what, number));
}

SiteId ProfileParser::site_id(std::uint64_t number) const {
    return defined<SiteId>(number, profile_.sites.size(), "site");
}

bool ProfileParser::is_wanted(SiteId id) const {
    return !options_.thread || *options_.thread == profile_.site(id).thread;
}

Location ProfileParser::read_location(Cursor& in) const {
    return {string_id(in.uint()), string_id(in.uint()), static_cast<std::uint32_t>(in.uint())};
}

StringId ProfileParser::string_id(std::uint64_t number) const {
    return defined<StringId>(number, profile_.strings.size(), "string");
}

void ProfileParser::read_record(const format::Record& record) {
    if (record.type < RecordType::process || record.type > RecordType::holders) {
        return;
    }
    if (has_process_ == (record.type == RecordType::process)) {
        records_.refuse("the process record must come first, and only once");
    }
    Cursor in(record.payload);
    switch (record.type) {
        case RecordType::process:
            read_process(in);
            break;
        case RecordType::strings:
            read_table(in, profile_.strings.size(),
                       [&] { profile_.strings.emplace_back(in.text()); });
            break;
        case RecordType::frames:
            read_frames(in);
            break;
        case RecordType::stacks:
            read_table(in, profile_.stacks.size(), [&] { read_stack(in); });
            break;
        case RecordType::sites:
            read_table(in, profile_.sites.size(), [&] { read_site(in); });
            break;
        case RecordType::state:
            read_state(in);
            break;
        case RecordType::recording:
            profile_.recording_changes.push_back({in.uint() != 0,
                                                  static_cast<std::int64_t>(in.uint()),
                                                  static_cast<std::int64_t>(in.uint())});
            break;
        case RecordType::thread: {
            Thread& thread = profile_.threads[in.uint()];
            thread = {in.uint(), std::string(in.text())};
            break;
        }
        case RecordType::note:
            profile_.notes.push_back({std::string(in.text()), std::string(in.text())});
            profile_.add_lack(profile_.notes.back().code, profile_.notes.back().message);
            break;
        case RecordType::end:
            profile_.end_reason = static_cast<format::EndReason>(in.uint());
            break;
        case RecordType::title:
            profile_.process.title = in.text();
            break;
        case RecordType::mappings:
            read_mapping_changes(in);
            break;
        case RecordType::inspection:
            read_inspection(in);
            break;
        case RecordType::holders:
            read_holders(in);
            break;
    }
    if (!in.ok()) {
        records_.refuse("a record is shorter than what it says it holds");
    }
    profile_.complete = record.type == RecordType::end;
    if (!profile_.complete) {
        profile_.end_reason.reset();
    }
}

void ProfileParser::read_process(Cursor& in) {
    read_table(in, 0, [&] {
        const std::string_view key = in.text();
        const std::string_view value = in.text();
        set_key(profile_.process, key, value);
        if (key == format::process_key::mappings) {
            profile_.has.mappings = value == "yes";
        } else if (key == format::process_key::attached) {
            profile_.has.whole_heap = value != "yes";
        }
    });
    has_process_ = true;
}

void ProfileParser::read_frames(Cursor& in) {
    const std::size_t first = profile_.frames.size();
    read_table(in, first, [&] { read_frame(in); });
    for (std::size_t i = first; i < profile_.frames.size() && in.remaining() > 0; ++i) {
        profile_.frames[i].tag = format::tag_of(in.uint());
    }
}

void ProfileParser::read_frame(Cursor& in) {
    const Frame frame{in.uint(), string_id(in.uint())};
    const std::size_t count = in.count();
    if (count == 0 || count > limits::inlined_depth) {
        records_.refuse(fmt::format("a frame has {} locations, outside the limits of 1 to {}",
                                    count, limits::inlined_depth));
    }
    locations_.resize(count);
    for (Location& location : locations_) {
        location = read_location(in);
    }
    profile_.frames.push_back(frame);
    profile_.locations.add(locations_);
}

void ProfileParser::read_stack(Cursor& in) {
    const std::size_t depth = in.count();
    if (depth > limits::stack_depth) {
        records_.refuse(fmt::format("a stack of {} frames is deeper than the limit of {}", depth,
                                    limits::stack_depth));
    }
    frames_.resize(depth);
    for (FrameId& frame : frames_) {
        frame = defined<FrameId>(in.uint(), profile_.frames.size(), "frame");
    }
    profile_.stacks.add(frames_);
}

void ProfileParser::read_site(Cursor& in) {
    Site site{defined<StackId>(in.uint(), profile_.stacks.size(), "stack"),
              static_cast<std::uint32_t>(in.uint())};
    const std::uint64_t flags = in.uint();
    site.inherited = (flags & format::site_flag::inherited) != 0;
    site.unrecorded = (flags & format::site_flag::unrecorded) != 0;
    if ((flags & format::site_flag::stack) != 0) {
        site.kind = MemoryKind::stack;
    } else if ((flags & format::site_flag::mapping) != 0) {
        site.kind = MemoryKind::mapping;
    }
    profile_.sites.push_back(site);
    profile_.latest.emplace_back();
}

void ProfileParser::read_state(Cursor& in) {
    if (profile_.states.size() == limits::table_entries) {
        records_.refuse(fmt::format("it passes the limit of {} states", limits::table_entries));
    }
    const format::StateHead head = format::read_state_head(in);
    State state = profile_.states.empty() ? State{} : profile_.states.back();
    state.kind = head.kind;
    state.name = string_id(head.name);
    state.recording = (head.flags & format::state_flag::recording) != 0;
    state.has_system_sizes = (head.flags & format::state_flag::system) != 0;
    state.has_resident = (head.flags & format::state_flag::resident) != 0;
    state.is_sample = (head.flags & format::state_flag::sample) != 0;
    state.gauges += head.gauge_changes;
    apply_mapping_changes(state);

    changes_.clear();
    format::read_site_changes(in, [&](std::uint64_t site, const Counters& change) {
        apply_change(state, site_id(site), change);
    });
    const format::Bytes frees = in.rest();
    read_frees(in, state);
    state.inherited_bytes = inherited_[Counter::live_bytes];
    state.inherited_blocks = inherited_[Counter::live_blocks];
    check_gauges(state.gauges);

    // The flag marks the whole process's peak, so it is of no use for one thread. Release 1.0.0
    // sets it on the first of equal peaks, but we prefer the one with the most blocks.
    const auto height = [](const State& of) { return std::pair(of.bytes(), of.blocks()); };
    if ((!options_.thread && (head.flags & format::state_flag::peak) != 0) ||
        (!profile_.states.empty() && height(state) > height(profile_.states[profile_.peak]))) {
        profile_.peak = profile_.states.size();
    }
    profile_.add_state(state, changes_, frees, mapping_changes_);
    mapping_changes_.clear();
}

void ProfileParser::read_mapping_changes(Cursor& in) {
    format::read_site_changes(in, [&](std::uint64_t number, const Counters& change) {
        const SiteId id = site_id(number);
        // A later release may have further kinds.
        if (profile_.site(id).kind != MemoryKind::heap && is_wanted(id)) {
            mapping_changes_.push_back({id, change});
        }
    });
}

void ProfileParser::apply_mapping_changes(State& state) {
    for (const auto& [id, change] : mapping_changes_) {
        const Site& site = profile_.site(id);
        // Mappings from before an attach were never added but are subtracted when they are
        // unmapped, so their counters can be negative.
        const std::int64_t least =
            site.unrecorded && !profile_.has.whole_heap ? -limits::largest_total : 0;
        check_range((mapped_[id] += change).values, least);
        MappedBytes& sums = site.kind == MemoryKind::stack ? state.thread_stacks : state.mappings;
        std::int64_t& recorded = site.inherited ? sums.inherited : sums.own;
        std::int64_t& sum = site.unrecorded ? sums.unrecorded : recorded;
        sum += change[Counter::live_bytes];
        check_range({&sum, 1}, least);
    }
}

void ProfileParser::check_gauges(const Gauges& gauges) const {
    for (const Gauge gauge :
         {Gauge::unrecorded_bytes, Gauge::whole_peak_bytes, Gauge::peak_slack_bytes,
          Gauge::whole_peak_slack_bytes, Gauge::reserved_bytes, Gauge::program_resident_bytes,
          Gauge::program_file_bytes, Gauge::resident_peak_bytes,
          Gauge::resident_peak_slack_bytes}) {
        if (gauges[gauge] < -limits::largest_total || gauges[gauge] > limits::largest_total) {
            records_.refuse(fmt::format("a gauge comes to the impossible value {}", gauges[gauge]));
        }
    }
}

void ProfileParser::read_frees(Cursor& in, State& state) const {
    const std::uint32_t epoch = format::epoch_of(state.gauges);
    const auto check = [&](auto value) {
        if (std::cmp_greater(value, limits::largest_total) ||
            std::cmp_less(value, -limits::largest_total)) {
            records_.refuse(fmt::format("a list of frees has the impossible value {}", value));
        }
    };
    format::read_frees(in, epoch, [&]<typename Entry>(const Entry& entry) {
        if constexpr (std::is_same_v<Entry, format::CohortFrees>) {
            site_id(entry.site);
            if (entry.cohort.end() > epoch) {
                records_.refuse(fmt::format("freed blocks have no birth before epoch {}", epoch));
            }
            check(entry.blocks);
            check(entry.bytes);
        } else if constexpr (std::is_same_v<Entry, format::CallerFrees>) {
            check(entry.size);
            check(entry.blocks);
        } else if constexpr (std::is_same_v<Entry, format::PreexistingFrees>) {
            std::uint64_t bytes = 0;
            check(entry.usable_size);
            check(entry.blocks);
            check(__builtin_mul_overflow(entry.usable_size, entry.blocks, &bytes) ? UINT64_MAX
                                                                                  : bytes);
            check(state.preexisting_freed_bytes += static_cast<std::int64_t>(bytes));
            check(state.preexisting_freed_blocks += static_cast<std::int64_t>(entry.blocks));
        } else {
            check(entry.size);
            check(entry.freed);
            check(entry.allocated);
        }
    });
}

void ProfileParser::apply_change(State& state, SiteId id, const Counters& change) {
    if (!is_wanted(id)) {
        return;
    }
    const Site& site = profile_.site(id);
    check_range((profile_.latest[index_of(id)] += change).values);
    check_range(((site.inherited ? inherited_ : state.totals) += change).values);
    changes_.push_back({id, change});
}

void ProfileParser::check_range(std::span<const std::int64_t> counters, std::int64_t least) const {
    for (const std::int64_t value : counters) {
        if (value < least || value > limits::largest_total) {
            records_.refuse(fmt::format("a counter comes to the impossible value {}", value));
        }
    }
}

}  // namespace heapscope::profile
