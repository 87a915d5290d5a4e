#include "heapscope/report/export/sqlite.h"

#include <fmt/format.h>

#include "heapscope/report/export/sqlite_schema.h"

namespace heapscope::report::exports {
namespace {

using profile::Counter;
using profile::Counters;
using profile::Profile;

Cell integer(std::integral auto number) {
    return static_cast<std::int64_t>(number);
}

/// Ids count from 1, as in SQLite itself.
Cell id_of(auto number) {
    return static_cast<std::int64_t>(number) + 1;
}

}  // namespace

SqliteExport::SqliteExport(Database& database) : database_(database) {
    database_.execute("BEGIN");
    database_.execute(sqlite_tables);
    database_.execute(sqlite_views);
}

void SqliteExport::add(const analysis::CodeModel& code, std::optional<std::size_t> only_state) {
    const Profile& profile = code.profile();
    add_process(profile);
    add_sites(code);
    add_history(profile, only_state);
    first_site_id_ += static_cast<std::int64_t>(profile.sites.size());
}

void SqliteExport::finish() {
    database_.execute("COMMIT");
}

void SqliteExport::add_process(const Profile& profile) {
    const profile::Process& process = profile.process;
    database_.insert("processes",
                     {{"process_id", ++process_id_},
                      {"pid", number_cell(process.pid)},
                      {"parent_pid", number_cell(process.parent_pid)},
                      {"rank", number_cell(process.rank)},
                      {"host", text_cell(process.host)},
                      {"run", text_cell(process.run)},
                      {"origin", text_cell(process.origin)},
                      {"command", text_cell(process.command)},
                      {"start_unix_us", number_cell(process.start_unix_us)},
                      {"time_unit", text_cell(process.time_unit)},
                      {"measures", text_cell(process.measures)},
                      {"complete", integer(profile.complete)},
                      {"recorded", integer(profile.ever_recorded())},
                      {"input", text_cell(profile.path)},
                      {"format", text_cell(profile.has.format)},
                      {"title", text_cell(process.title)},
                      {"attached", number_if(profile.has.records, !profile.has.whole_heap)}});
    for (const auto& [number, thread] : profile.threads) {
        database_.insert("threads", {{"process_id", process_id_},
                                     {"thread", integer(number)},
                                     {"system_id", integer(thread.system_id)},
                                     {"name", text_cell(thread.name)}});
    }
    for (const profile::Note& note : profile.notes) {
        database_.insert("warnings", {{"process_id", process_id_},
                                      {"code", text_cell(note.code)},
                                      {"message", text_cell(note.message)}});
    }
}

void SqliteExport::add_sites(const analysis::CodeModel& code) {
    const Profile& profile = code.profile();
    const std::size_t known_places = index_.places().size();
    const std::size_t known_stacks = index_.stacks().size();
    const std::vector<analysis::StackId> stack_of_site = code.copy_stacks_to(index_);
    for (std::size_t place = known_places; place < index_.places().size(); ++place) {
        add_place(place);
    }
    for (std::size_t stack = known_stacks; stack < index_.stacks().size(); ++stack) {
        add_stack(stack);
    }
    for (std::size_t i = 0; i < profile.sites.size(); ++i) {
        const profile::Site& site = profile.sites[i];
        if (site.kind != profile::MemoryKind::heap) {
            database_.insert("mapping_sites", {{"site_id", integer(first_site_id_ + i)},
                                               {"process_id", process_id_},
                                               {"stack_id", id_of(stack_of_site[i])},
                                               {"thread", integer(site.thread)},
                                               {"inherited", integer(site.inherited)},
                                               {"kind", text_cell(name_of(site.kind))},
                                               {"unrecorded", integer(site.unrecorded)}});
        } else if (!site.unrecorded) {
            database_.insert("sites", {{"site_id", integer(first_site_id_ + i)},
                                       {"process_id", process_id_},
                                       {"stack_id", id_of(stack_of_site[i])},
                                       {"thread", number_if(profile.has.threads, site.thread)},
                                       {"inherited", integer(site.inherited)}});
        }
    }
}

void SqliteExport::add_place(std::size_t number) {
    const analysis::Place& place = index_.places()[number];
    const std::string address = place.function.empty() ? address_of(place) : "";
    database_.insert("places", {{"place_id", id_of(number)},
                                {"function", text_cell(place.function)},
                                {"file", text_cell(place.file)},
                                {"line", number_if(place.line != 0, place.line)},
                                {"object", text_cell(place.object)},
                                {"address", text_cell(address)}});
}

void SqliteExport::add_stack(std::size_t number) {
    const analysis::Stack& stack = index_.stacks()[number];
    database_.insert("stacks", {{"stack_id", id_of(number)},
                                {"place_id", id_of(stack.origin_place())},
                                {"charged_depth", integer(stack.origin)},
                                {"cause_depth", integer(stack.cause)}});
    for (std::size_t depth = 0; depth < stack.places.size(); ++depth) {
        database_.insert("frames", {{"stack_id", id_of(number)},
                                    {"depth", integer(depth)},
                                    {"place_id", id_of(stack.places[depth])}});
    }
}

/// A site gets a row only where it has changed, so the file grows with the profile and not with
/// snapshots times sites.
void SqliteExport::add_history(const Profile& profile, std::optional<std::size_t> only_state) {
    std::vector<Counters> counters(profile.sites.size());
    std::vector<bool> is_changed(profile.sites.size());
    std::vector<std::size_t> changed;
    const auto note_change = [&](profile::SiteId id, const Counters& change) {
        const std::size_t site = profile::index_of(id);
        counters[site] += change;
        if (!is_changed[site]) {
            is_changed[site] = true;
            changed.push_back(site);
        }
    };
    std::size_t next_state = 0;
    for (const TimelineRow& row : timeline_of(profile)) {
        if (only_state.value_or(row.state) != row.state) {
            continue;
        }
        std::vector<NamedCell> cells = cells_of(profile, row);
        cells.insert(cells.end(), {{"snapshot_id", ++snapshot_id_},
                                   {"process_id", process_id_},
                                   {"series", text_cell(row.series)}});
        add_cells_outside_heap(cells, profile, row);
        database_.insert("snapshots", cells);
        for (; next_state <= row.state; ++next_state) {
            profile.for_each_change(next_state, note_change);
            profile.for_each_mapping_change(next_state, note_change);
        }
        for (const std::size_t site : changed) {
            add_site_counters(profile, site, counters[site]);
            is_changed[site] = false;
        }
        changed.clear();
    }
}

void SqliteExport::add_site_counters(const Profile& profile, std::size_t site,
                                     const Counters& counters) {
    const bool is_known = profile.has.whole_heap || !profile.sites[site].unrecorded;
    const auto counter = [&](Counter which) {
        return number_if(is_known && profile.has.block_counts, counters[which]);
    };
    const bool is_heap = profile.sites[site].kind == profile::MemoryKind::heap;
    database_.insert(is_heap ? "site_history" : "mapping_history",
                     {{"site_id", integer(first_site_id_ + site)},
                      {"since_snapshot_id", snapshot_id_},
                      {"bytes", number_if(is_known, counters[Counter::live_bytes])},
                      {"blocks", counter(Counter::live_blocks)},
                      {"allocated_bytes", counter(Counter::allocated_bytes)},
                      {"allocated_blocks", counter(Counter::allocated_blocks)},
                      {"temporary_blocks", counter(Counter::temporary_blocks)}});
}

}  // namespace heapscope::report::exports
