#pragma once

#include "heapscope/recorder/accounts/accounts.h"
#include "heapscope/recorder/clock.h"
#include "heapscope/recorder/dump_trigger.h"
#include "heapscope/recorder/output/massif_file.h"
#include "heapscope/recorder/output/profile_writer.h"
#include "heapscope/recorder/process_title.h"

namespace heapscope::recorder {

/// Longer names are cut.
inline constexpr std::size_t max_snapshot_name_bytes = std::size_t{64} << 10;

/// Turns a process's heap events into its two files. A host calls it from one thread at a time.
class Recorder {
public:
    /// Both arguments must outlive the recorder.
    Recorder(const protocol::Options& options, const Program& program);

    /// Creates the files, and starts recording if the options say so. If it cannot, it says why in
    /// `cause`, and the recorder stays idle, as it does in a process that `--only-process` skips.
    bool open(TextBuffer& cause);
    /// Call when the program is about to run.
    void begin();

    // Attribution.

    bool is_recording() const { return recording_; }
    Frames& frames() { return frames_; }
    /// The site for a finished stack. Call it on the allocating thread.
    SiteId site_of(const StackBuilder& builder, std::uint32_t thread);

    // Events.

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

    /// All that `allocated` (a sign of 1) and `freed` (-1) do until recording first starts.
    void count_before_start(std::uint64_t bytes, std::int64_t sign) {
        accounts_.add_unrecorded({sign * static_cast<std::int64_t>(bytes), sign});
        if (clock_.counts_bytes()) [[unlikely]] {
            clock_.add_bytes(bytes + heap_block(SiteId::unrecorded, {}, bytes).extra_bytes);
        }
    }

    void reallocated(const Block& before, const Block& after, bool temporary);
    void stacks_resized(std::int64_t bytes);

    /// One event of several steps: `change` gets the accounts, and must remove before it adds.
    template <typename Change>
    void compound_event(bool falls, Change change) {
        falls ? before_fall() : keep_exact_peak();
        change(accounts_);
        after_own_event();
    }

    // Requests.

    /// Returns the earlier position of the switch.
    bool set_recording(bool on);
    void request_snapshot(std::string_view name);
    /// Massif's monitor commands. They return 0 or an errno value.
    int write_present_snapshot(OutputFile& file, massif::Tree tree);
    int write_all_snapshots(OutputFile& file) const;

    // The life of the process.

    /// Call several times a second while the program runs, and with `woke` before a thread goes on
    /// after it may have blocked.
    void tick(bool woke);
    /// Brings the profile up to date. Call before the process may go idle.
    void checkpoint();
    bool has_unwritten_changes() const { return has_unwritten_state() || title_.has_changed(); }
    void become_forked_child();
    /// Completes both files.
    void finish(format::EndReason reason);
    /// For an `exec` that failed after `finish`.
    void resume();
    /// Prints a warning, and keeps it in the profile. A lack goes on to forked children, which run
    /// the same code on the same heap.
    void warn(std::string_view code, std::string_view message);

    bool is_active() const { return active_; }
    bool has_recorded() const { return clock_.has_started(); }
    std::uint64_t requested_count() const { return requested_count_; }
    const protocol::Options& options() const { return options_; }
    const Identity& identity() const { return identity_; }
    const Accounts& accounts() const { return accounts_; }
    const Sites& sites() const { return sites_; }
    const Outputs& outputs() const { return outputs_; }

private:
    struct Lack {
        StringId code;
        StringId message;
        bool operator==(const Lack&) const = default;
    };

    bool is_own(SiteId site) const { return is_recorded(site) && !sites_.is_inherited(site); }

    std::uint64_t total_bytes() const {
        return static_cast<std::uint64_t>(accounts_.own.bytes + accounts_.extra_bytes +
                                          stack_bytes_);
    }

    /// A peak is known only once memory is about to fall.
    void before_fall() {
        if (table_->is_new_peak(total_bytes()) && automatic_) [[unlikely]] {
            take_automatic(massif::Tree::peak);
        }
        keep_exact_peak();
    }

    void keep_exact_peak() {
        if (accounts_.is_at_new_peak()) {
            accounts_.mark_peak();
            peak_ = {.flags = flags() | format::state_flag::peak, .gauges = gauges()};
        }
    }

    void after_event(const Block& block) {
        if (is_own(block.site)) {
            after_own_event();
        } else if (!clock_.has_started()) {
            clock_.add_bytes(block.bytes + block.extra_bytes);
        }
    }

    void after_own_event() {
        const std::uint64_t total = total_bytes();
        clock_.add_bytes(total > last_total_ ? total - last_total_ : last_total_ - total);
        last_total_ = total;
        snapshot_is_current_ = false;
        if (automatic_ && table_->is_due(clock_.now())) [[unlikely]] {
            take_automatic(massif::Tree::empty);
        }
    }

    bool open_files(TextBuffer& cause);
    void take_first_snapshot();
    void take_automatic(massif::Tree tree, format::StateKind kind = format::StateKind::automatic);
    massif::Snapshot write_state(format::StateKind kind, StringId name, bool measure_system);
    massif::Snapshot massif_snapshot(const format::Gauges& now, massif::Tree tree) const;
    format::Gauges gauges();
    std::uint64_t flags() const { return recording_ ? format::state_flag::recording : 0; }
    std::uint64_t last_written_us() const {
        return static_cast<std::uint64_t>(last_written_.gauges[format::Gauge::wall_us]);
    }
    bool has_unwritten_state() const;
    void write_checkpoint();
    void write_title();
    void write_massif_file(std::span<const massif::SnapshotEntry> entries);

    const protocol::Options& options_;
    const Program& program_;
    bool active_ = false;
    bool begun_ = false;
    bool recording_ = false;
    bool automatic_ = false;
    bool snapshot_is_current_ = false;
    bool has_snapshot_since_stop_ = false;
    std::int64_t stack_bytes_ = 0;
    std::uint64_t last_total_ = 0;
    Clock clock_;
    Frames frames_;
    Sites sites_;
    Accounts accounts_;
    /// A peak that the profile does not hold yet.
    std::optional<State> peak_;
    State last_written_;
    std::uint64_t requested_count_ = 0;
    Vector<bool> known_threads_;
    Vector<Lack> lacks_;

    std::uint64_t next_timed_us_ = 0;
    std::uint64_t last_look_us_ = 0;
    std::uint64_t last_measured_us_ = 0;
    std::uint64_t next_title_us_ = 0;
    DumpTrigger dump_trigger_;
    ProcessTitle title_;

    Identity identity_;
    Outputs outputs_;
    MassifFile massif_file_;
    // Made anew in a forked child.
    std::optional<SnapshotTable> table_;
    std::optional<ProfileWriter> profile_;
};

}  // namespace heapscope::recorder
