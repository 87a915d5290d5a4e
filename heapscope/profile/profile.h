// One process as the readers see it, from a profile or from a Massif file.
#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "heapscope/format/inspection.h"
#include "heapscope/format/lacks.h"
#include "heapscope/profile/capabilities.h"
#include "heapscope/profile/holders.h"

namespace heapscope::profile {

using format::Counter;
using format::Counters;
using format::Gauge;
using format::Gauges;
using format::InspectionReason;
using format::InspectionTotal;
using format::LackKind;
using format::SiteUse;
using format::StateKind;

/// Lists of varying length in one allocation.
template <typename Id, typename Item>
class Lists {
public:
    Id add(std::span<const Item> list) {
        items_.insert(items_.end(), list.begin(), list.end());
        bounds_.push_back(items_.size());
        return static_cast<Id>(size() - 1);
    }
    std::span<const Item> operator[](Id id) const {
        return {items_.data() + bounds_[index_of(id)], items_.data() + bounds_[index_of(id) + 1]};
    }
    std::size_t size() const { return bounds_.size() - 1; }

private:
    std::vector<Item> items_;
    std::vector<std::size_t> bounds_{0};
};

/// Which process was profiled, and with what settings. Unknown text is empty.
struct Process {
    std::optional<std::int64_t> pid;
    std::optional<std::int64_t> parent_pid;
    std::optional<std::int64_t> rank;
    std::optional<std::int64_t> job_size;  ///< the number of ranks
    std::optional<std::int64_t> start_unix_us;
    std::string run;
    std::string host;
    std::string origin;
    std::string program;  ///< the first word of the command
    std::string command;
    /// What `ps` last showed, if the process has rewritten its arguments, as servers' workers do.
    std::string title;
    std::string cwd;
    std::string engine;
    std::string time_unit = "i";
    std::string measures = "heap";
    bool measures_stacks = false;
    std::string massif_file;
    std::vector<std::string> options;
    /// The process record as it stands, for the keys that have no member above.
    std::vector<std::pair<std::string, std::string>> keys;
};

struct Frame {
    std::uint64_t address = 0;
    StringId object{};
    format::CallerTag tag{};
};

/// The kind of memory that a site holds. Only the heap counts in a process's totals and its peak.
enum class MemoryKind : std::uint8_t { heap, mapping, stack };

/// The kind's name in JSON.
std::string_view name_of(MemoryKind kind);

struct Site {
    StackId stack{};
    std::uint32_t thread = 0;  ///< 0 in a Massif file
    /// Allocated by an ancestor before `fork`, and not part of this process's totals.
    bool inherited = false;
    /// It stands for all callers of this stack that Massif merged for being below its threshold.
    bool below_threshold = false;
    MemoryKind kind = MemoryKind::heap;
    /// Made while recording was off. Its stack is empty, or in an inspection only the caller.
    bool unrecorded = false;
};

/// The live bytes of mappings, or of threads' stacks.
struct MappedBytes {
    std::int64_t own = 0;
    std::int64_t inherited = 0;
    std::int64_t unrecorded = 0;

    std::int64_t whole() const { return own + inherited + unrecorded; }
};

struct State {
    StateKind kind = StateKind::automatic;
    StringId name{};
    bool recording = true;
    bool has_system_sizes = false;  ///< the resident and mapped gauges were measured
    /// The program's resident size was measured: that without the profiler's share.
    bool has_resident = false;
    /// It is a checkpoint that was written because mappings or the resident size changed while no
    /// heap event caused a snapshot.
    bool is_sample = false;
    /// False for a Massif snapshot without a tree, which has totals but changes no site.
    bool has_stacks = true;
    Gauges gauges;    ///< values, not differences
    Counters totals;  ///< over the process's own sites
    std::int64_t inherited_bytes = 0;
    std::int64_t inherited_blocks = 0;
    /// The blocks from before an attach that any thread has freed so far, and their usable bytes.
    std::int64_t preexisting_freed_bytes = 0;
    std::int64_t preexisting_freed_blocks = 0;
    MappedBytes mappings;
    MappedBytes thread_stacks;

    std::int64_t bytes() const { return totals[Counter::live_bytes]; }
    std::int64_t blocks() const { return totals[Counter::live_blocks]; }
    /// Recorded, unrecorded and inherited blocks together. Without `Capabilities::whole_heap`,
    /// it is only the part that was allocated since the attach.
    std::int64_t whole_bytes() const {
        return bytes() + inherited_bytes + gauges[Gauge::unrecorded_bytes];
    }
    /// The resident size without the profiler's share, as last measured; see `has_resident`.
    std::int64_t program_resident_bytes() const { return gauges[Gauge::program_resident_bytes]; }
    std::int64_t time() const { return gauges[Gauge::time]; }
    bool is_snapshot() const { return kind != StateKind::checkpoint; }
    bool is_requested() const { return kind == StateKind::requested; }
};

struct SiteChange {
    SiteId site{};
    Counters change;
};

struct InspectedSite {
    SiteId site{};
    format::SiteUses use;
};

struct Inspection {
    /// The position in `Profile::states` of the checkpoint that was written with it.
    std::size_t state = 0;
    InspectionReason reason = InspectionReason::request;
    std::string allocator;  ///< `valgrind` for the tool's own; empty if unknown
    bool explains_allocator = false;
    format::InspectionTotals totals;
    /// A site appears once. With `only_thread`, the totals are still the whole process's.
    std::vector<InspectedSite> sites;
    /// Missing where the file is cut off before them.
    std::optional<Holders> holders;
};

struct RecordingChange {
    bool on = false;
    std::int64_t time = 0;
    std::int64_t wall_us = 0;
};

struct Thread {
    std::uint64_t system_id = 0;
    std::string name;
};

struct Note {
    std::string code;
    std::string message;
};

/// A known gap in the data, such as memory that was not counted or a missing end of the run.
struct Lack {
    LackKind kind = LackKind::memory;
    std::string code;
    std::string message;
};

/// Every id in it is in range. No site's counter is ever negative, except that without
/// `has.whole_heap` the sites of unrecorded mappings and stacks count from 0 at the attach.
struct Profile {
    std::string path;
    Capabilities has;
    Process process;

    std::deque<std::string> strings{std::string{}};  ///< a deque, so that views stay valid
    std::vector<Frame> frames;
    Lists<FrameId, Location> locations;  ///< of each frame, from the innermost inlined function
    Lists<StackId, FrameId> stacks;      ///< innermost first
    std::vector<Site> sites;

    /// May be empty. The last is the final state.
    std::vector<State> states;
    /// The positions in `states` of the snapshots: what users know as snapshot 0, 1, ...
    std::vector<std::size_t> snapshots;
    /// The position of the peak, if there are states.
    std::size_t peak = 0;
    /// Each site's counters after the last state. They are 0 for sites outside the heap.
    std::vector<Counters> latest;
    std::vector<Inspection> inspections;

    std::vector<RecordingChange> recording_changes;
    std::map<std::uint64_t, Thread> threads;
    std::vector<Note> notes;

    bool complete = false;
    std::optional<format::EndReason> end_reason;
    /// If set, only this thread's sites ever change. The gauges are still the whole process's.
    std::optional<std::uint32_t> only_thread;
    /// Every command prints these as warnings, and they can keep `check` from passing.
    std::vector<Lack> lacks;

    std::string_view text(StringId id) const { return strings[index_of(id)]; }
    const Site& site(SiteId id) const { return sites[index_of(id)]; }

    /// By how much racing threads may have exceeded the peak.
    std::int64_t peak_slack() const {
        return states.empty() ? 0 : states.back().gauges[Gauge::peak_slack_bytes];
    }
    /// If not, the peak is only the highest of the states.
    bool peak_is_exact() const { return has.exact_peak && !only_thread && peak_slack() == 0; }
    /// Whether the profiler detached while the process ran on, so that the last state is no
    /// teardown.
    bool was_detached() const { return end_reason == format::EndReason::detach; }
    /// Whether the recording switch was ever on.
    bool ever_recorded() const;

    /// Adds to `lacks`, unless the code marks a note that is only advice.
    void add_lack(std::string_view code, std::string_view message);
    /// For a file that stops before the end of its process.
    void mark_incomplete(std::string_view message);

    /// `frees` is the rest of the state's record, from the tallies on, if it has any.
    void add_state(const State& state, std::span<const SiteChange> changes,
                   format::Bytes frees = {}, std::span<const SiteChange> mapping_changes = {});

    /// Calls `on_site(SiteId, const Counters& change)` for each site of the heap that differs from
    /// the state before, inherited ones included.
    template <typename OnSite>
    void for_each_change(std::size_t state, OnSite on_site) const {
        read_changes(changes_[state], on_site);
    }

    /// The same for the sites of mappings and threads' stacks.
    template <typename OnSite>
    void for_each_mapping_change(std::size_t state, OnSite on_site) const {
        read_changes(mapping_changes_[state], on_site);
    }

    /// Calls `on_frees` with each entry of the state's lists of frees; see `format::read_frees`.
    /// They cover all threads, whatever `only_thread` says.
    template <typename OnFrees>
    void for_each_free(std::size_t state, OnFrees on_frees) const {
        if (format::Cursor in(frees_[state]); in.remaining() > 0) {
            format::read_frees(in, format::epoch_of(states[state].gauges), on_frees);
        }
    }

private:
    template <typename OnSite>
    static void read_changes(format::Bytes list, OnSite on_site) {
        format::Cursor in(list);
        format::read_site_changes(in, [&](std::uint64_t id, const Counters& change) {
            on_site(static_cast<SiteId>(id), change);
        });
    }

    /// The result is valid until the next call.
    format::Bytes encode(std::span<const SiteChange> changes);

    // The changes stay in the file's encoding, which takes a sixth of the memory and is quick to
    // read.
    Lists<std::size_t, std::uint8_t> changes_;
    Lists<std::size_t, std::uint8_t> mapping_changes_;
    Lists<std::size_t, std::uint8_t> frees_;
    std::vector<std::uint8_t> scratch_;
};

}  // namespace heapscope::profile
