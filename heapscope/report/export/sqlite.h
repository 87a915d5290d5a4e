#pragma once

#include "heapscope/analysis/code/model.h"
#include "heapscope/report/export/database.h"

namespace heapscope::report::exports {

/// Fills an empty database, one process at a time. docs/exports.md describes the schema.
class SqliteExport {
public:
    explicit SqliteExport(Database& database);

    /// With `only_state`, the history is that one state.
    void add(const analysis::CodeModel& code, std::optional<std::size_t> only_state);
    void finish();

private:
    void add_process(const profile::Profile& profile);
    void add_sites(const analysis::CodeModel& code);
    void add_place(std::size_t number);
    void add_stack(std::size_t number);
    void add_history(const profile::Profile& profile, std::optional<std::size_t> only_state);
    void add_site_counters(const profile::Profile& profile, std::size_t site,
                           const profile::Counters& counters);

    Database& database_;
    analysis::StackIndex index_;
    // The ids given out last.
    std::int64_t process_id_ = 0;
    std::int64_t snapshot_id_ = 0;
    /// The id of the current process's site 0.
    std::int64_t first_site_id_ = 1;
};

}  // namespace heapscope::report::exports
