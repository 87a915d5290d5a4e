#pragma once

#include "heapscope/recorder/accounts/accounts.h"
#include "heapscope/recorder/accounts/limits.h"
#include "heapscope/recorder/clock.h"
#include "heapscope/recorder/clock_stride.h"
#include "heapscope/recorder/step_counter.h"
#include "heapscope/recorder/timers.h"

namespace heapscope::recorder {

/// Longer names are cut.
inline constexpr std::size_t max_snapshot_name_bytes = std::size_t{64} << 10;

/// Turns a process's heap events into its two files. It has three parts, each of which one thread
/// at a time may use. They are independent, so a host with threads can give each its own lock.
///
///     tables     frames, stacks and sites
///     accounts   counters, peaks, the clock and the snapshot schedule
///     files      the output and the timers
///
/// The headings below say which parts a function needs.
class Recorder {
public:
    /// Both arguments must outlive the recorder.
    Recorder(const protocol::Options& options, const Program& program);

    // The life of the process: all parts.

    /// Creates the files, and starts recording if the options say so. If it cannot, it says why in
    /// `cause`, and the recorder stays idle, as it does in a process that `--only-process` skips.
    bool open(TextBuffer& cause);
    /// Call when the program is about to run.
    void begin();
    /// From now on, output is only queued, and the host must call `write_queued`.
    void defer_writing() { defers_writing_ = true; }
    /// Call this several times a second while the program runs, and with `woke` set whenever a
    /// thread resumes after it may have blocked. It is `look_at_timers` followed by `take`.
    void tick(bool woke);
    /// Brings the profile up to date. Call before the process may go idle.
    void checkpoint();
    bool has_unwritten_changes() const { return has_unwritten_state() || output_.has_new_title(); }
    void become_forked_child();
    /// Completes both files.
    void finish(format::EndReason reason);
    /// Reopens the recording after `finish`, if the `exec` has failed.
    void resume();
    /// Massif's monitor commands. They return 0 or an errno value.
    int write_present_snapshot(OutputFile& file, massif::Tree tree);
    int write_all_snapshots(OutputFile& file) const;

    // Attribution and warnings: the tables.

    Frames& frames() { return frames_; }
    const Sites& sites() const { return sites_; }
    /// The site for a finished stack. Call it on the allocating thread.
    SiteId site_of(const StackBuilder& builder, std::uint32_t thread, std::uint8_t flags = 0);
    /// The site for a block or a mapping that was made while recording was off. `caller` may be
    /// `none`.
    SiteId unrecorded_site(FrameId caller, std::uint8_t flags);
    /// Prints a warning, and keeps it in the profile. Forked children inherit the warnings about
    /// missing data, because they run the same code on the same heap.
    void warn(std::string_view code, std::string_view message);

    // Events: the accounts.

    Block heap_block(SiteId site, Stamp stamp, std::uint64_t bytes) const {
        return {site, stamp, bytes, options_.heap_admin + ((0 - bytes) & (options_.alignment - 1))};
    }

    void allocated(const Block& block) {
        accounts_.add(block);
        after_event(block);
    }

    void freed(const Block& block, bool temporary) {
        if (is_own(block.site)) {
            before_fall();
        }
        accounts_.remove(block, temporary);
        after_event(block);
    }

    // Fast paths for the two above, which only update counters. If one returns false, it has
    // counted nothing, and the caller must take the slow path.

    bool try_allocated(const Block& block) {
        return stride_.skip(block.bytes) && accounts_.try_add(block);
    }

    bool try_freed(const Block& block, bool temporary) {
        return !is_peak_snapshot_due() && !accounts_.is_at_new_peak() &&
               stride_.skip(block.bytes) && accounts_.ledger.try_remove(block, temporary);
    }

    /// A fast path for `allocated` (`sign` is 1) and `freed` (-1) before recording first starts. It
    /// cannot be used if time is measured in bytes.
    void count_before_start(std::int64_t bytes, std::int64_t sign) {
        accounts_.ledger.add_unrecorded(sign * bytes, sign);
        if (sign > 0) {
            accounts_.raise_whole_peak();
        }
    }

    void reallocated(const Block& before, const Block& after, bool temporary);
    void stacks_resized(std::int64_t bytes);

    /// Counts several changes as one event. `change` gets the accounts, and must remove before it
    /// adds, or it would make a false peak.
    template <typename Change>
    void compound_event(bool falls, Change change) {
        falls ? before_fall() : keep_exact_peak();
        change(accounts_);
        after_own_event();
    }

    /// Adds the events that threads have counted in their own ledgers. `add` gets the process's
    /// ledger, and must leave it in a state that the heap really had. `then_fell` says that a free
    /// came next.
    template <typename Add>
    void merge(Add add, bool then_fell) {
        add(accounts_.ledger);
        after_merge(then_fell);
    }
    /// Call this before `merge`. `rise` is the most that the totals can have risen since the last
    /// merge.
    void note_merge(const Totals& rise, std::uint64_t moved_bytes, std::uint64_t share_renewals);
    /// Marks a new peak if there is one, and returns how far the threads may go before they must
    /// merge again.
    Limits limits();

    const Accounts& accounts() const { return accounts_; }
    bool is_recording() const { return recording_; }
    bool is_finished() const { return finished_; }
    bool has_recorded() const { return clock_.has_started(); }
    std::uint64_t requested_count() const { return requested_count_; }

    // Requests: the tables and the accounts.

    /// Returns whether recording was on before.
    bool set_recording(bool on);
    void request_snapshot(std::string_view name);
    void take(DueStates due);

    // Inspections, which the host runs: all parts.

    void request_inspection(format::InspectionReason reason);
    /// Call before `finish`.
    void request_inspection_at_exit();
    /// Check this after each request and tick, on any thread. It stays true until one of the next
    /// two functions is called.
    bool is_inspection_due() const { return due_inspection_.load() != no_inspection; }
    void write_inspection(InspectionResult result);
    /// `cause` continues a sentence about the process, and must outlive the recorder.
    void refuse_inspection(std::string_view cause);
    /// The figures of the last inspection, or else the reason why it was refused.
    const format::InspectionTotals& inspected_totals() const { return inspected_totals_; }
    std::string_view inspection_refusal() const { return inspection_refusal_; }

    // The files.

    DueStates look_at_timers(bool woke);
    void write_queued() { output_.write_queued(); }
    ResidentSampler& sampler() { return output_.sampler; }
    const ProcessFiles& outputs() const { return output_.files(); }

    // These need no lock.

    bool has_queued_output() const { return !output_.queue.empty(); }
    bool is_active() const { return active_; }
    const protocol::Options& options() const { return options_; }
    const Program& program() const { return program_; }
    const Identity& identity() const { return identity_; }

private:
    static constexpr format::InspectionReason no_inspection{};

    struct Lack {
        StringId code;
        StringId message;
        bool operator==(const Lack&) const = default;
    };

    bool is_own(SiteId site) const { return accounts_.ledger.is_own(site); }

    std::uint64_t total_bytes() const {
        return static_cast<std::uint64_t>(accounts_.total(Total::own_and_extra_bytes) +
                                          stack_bytes_);
    }

    bool is_peak_snapshot_due() const { return table_->is_new_peak(total_bytes()) && automatic_; }

    /// Call this before the heap shrinks, since only then is a peak known to be one.
    void before_fall() {
        if (is_peak_snapshot_due()) [[unlikely]] {
            take_automatic(massif::Tree::peak);
        }
        keep_exact_peak();
    }

    void keep_exact_peak() {
        if (accounts_.is_at_new_peak()) {
            mark_peak();
        }
    }

    void after_event(const Block& block) {
        if (is_own(block.site)) {
            if (!stride_.skip(block.bytes)) {
                after_own_event();
            }
        } else if (!clock_.has_started()) {
            clock_.add_bytes(block.bytes + block.extra_bytes);
        }
    }

    void after_own_event() {
        const std::uint64_t total = total_bytes();
        clock_.add_bytes(total > last_total_ ? total - last_total_ : last_total_ - total);
        last_total_ = total;
        snapshot_is_current_ = false;
        const std::uint64_t now = automatic_ ? clock_.now() : 0;
        if (clock_.counts_wall_time()) {
            stride_.note_reading(now);
        }
        if (automatic_ && table_->is_due(now)) [[unlikely]] {
            take_automatic(massif::Tree::empty);
        }
    }

    void mark_peak();
    void after_merge(bool then_fell);
    bool open_files(TextBuffer& cause);
    void take_first_snapshot();
    void take_automatic(massif::Tree tree, format::StateKind kind = format::StateKind::automatic);
    massif::Snapshot write_state(format::StateKind kind, StringId name, Measure measure,
                                 std::uint64_t more_flags = 0);
    void take_mapping_changes(Vector<MappingChange>& changes);
    void count_step(std::uint64_t step);
    massif::Snapshot massif_snapshot(const format::Gauges& now, massif::Tree tree) const;
    format::Gauges gauges();
    std::uint64_t flags() const { return recording_ ? format::state_flag::recording : 0; }
    std::uint64_t last_written_us() const {
        return static_cast<std::uint64_t>(last_written_.gauges[format::Gauge::wall_us]);
    }
    bool has_mapping_changes() const { return options_.mappings && host::mappings().has_changes(); }
    bool has_unwritten_state() const;
    void write_checkpoint();
    void write_switch();
    void queue_title();
    void queue(OutputItem& item);

    const protocol::Options& options_;
    const Program& program_;
    Identity identity_;
    bool active_ = false;
    bool has_profile_ = false;
    bool defers_writing_ = false;

    Frames frames_;
    Sites sites_;
    Vector<bool> known_threads_;
    Vector<Lack> lacks_;
    /// These are created at the start, because they are needed while only the accounts are locked.
    SiteId unrecorded_mappings_ = unrecorded_site(FrameId::none, format::site_flag::mapping);
    SiteId unrecorded_stacks_ = unrecorded_site(FrameId::none, format::site_flag::stack);

    bool begun_ = false;
    bool finished_ = false;
    bool recording_ = false;
    bool automatic_ = false;
    bool snapshot_is_current_ = false;
    bool has_snapshot_since_stop_ = false;
    std::int64_t stack_bytes_ = 0;
    std::uint64_t last_total_ = 0;
    Clock clock_;
    ClockStride stride_;
    Accounts accounts_;
    /// Made anew in a forked child.
    std::optional<SnapshotTable> table_;
    /// A peak that the profile does not hold yet.
    std::optional<State> peak_;
    State last_written_;
    std::uint64_t last_measured_us_ = 0;
    std::uint64_t requested_count_ = 0;
    std::uint64_t switch_count_ = 0;
    std::uint64_t merge_count_ = 0;
    std::uint64_t share_renewal_count_ = 0;
    std::int64_t reserved_bytes_ = 0;
    /// A checkpoint holds changes of mappings that no snapshot or sample has followed.
    bool has_unsampled_mappings_ = false;
    std::uint64_t quiet_ticks_ = 0;

    StepCounter steps_;
    std::uint64_t timed_count_ = 0;
    std::uint64_t stop_count_ = 0;
    std::atomic<format::InspectionReason> due_inspection_ = no_inspection;
    format::InspectionTotals inspected_totals_;
    std::string_view inspection_refusal_;
    /// The last problem that caused a warning, so that it is not repeated.
    std::string_view scan_problem_;

    Output output_;
    Timers timers_;
};

}  // namespace heapscope::recorder
