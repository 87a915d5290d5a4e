// The exports that hold whole histories: Massif's format and SQLite.
#include <fmt/format.h>
#include <sys/stat.h>

#include <cerrno>
#include <cstring>
#include <set>

#include "config.h"
#include "heapscope/base/text.h"
#include "heapscope/cli/export_formats.h"
#include "heapscope/cli/output_file.h"
#include "heapscope/profile/error.h"
#include "heapscope/profile/timeline.h"
#include "heapscope/report/export/massif_sum.h"
#include "heapscope/report/export/sqlite.h"

namespace heapscope::cli {
namespace {

namespace exports = report::exports;
using analysis::CodeModel;
using analysis::Processes;
using profile::Profile;

/// Picks the selected state, or without a selector only checks that there is a history.
auto chooser(const std::optional<std::string>& selector) {
    return [&selector](const Profile& profile) -> std::size_t {
        exports::require_history(profile);
        return selector ? profile::select_state(profile, *selector) : 0;
    };
}

class MassifExport {
public:
    explicit MassifExport(const ExportRequest& request)
        : request_(request),
          settings_(checked(request.massif_options)),
          processes_(request.input),
          inputs_(input_files(request)) {}

    void run() {
        const bool has_file_for_each = request_.output.ends_with('/') || is_folder(request_.output);
        // Addresses differ between processes, so only a file of one process can keep them apart.
        if (has_file_for_each || processes_.size() == 1) {
            processes_.set_identity(analysis::Identity::by_address);
        }
        if (has_file_for_each) {
            write_each();
        } else if (request_.at || processes_.size() == 1) {
            write_one();
        } else {
            write_sum_over_time();
        }
    }

private:
    static const std::vector<std::string>& checked(const std::vector<std::string>& arguments) {
        protocol::Options options;
        for (const std::string& argument : arguments) {
            if (TextBuffer cause;
                parse_option(options, argument, cause) != protocol::ParseResult::accepted) {
                throw Error(std::string(cause.view()));
            }
        }
        return arguments;
    }

    exports::MassifStyle style_of(const CodeModel& code) const {
        exports::MassifStyle style(code.profile(), settings_);
        style.add_lacks(processes_.lacks());
        return style;
    }

    static exports::Sink sink_of(OutputFile& file) {
        return [&file](std::string_view text) { file.write(text); };
    }

    /// One process's history, or one snapshot of any number of them.
    void write_one() {
        OutputFile file(request_.output, inputs_, profile::Content::massif);
        std::optional<exports::MassifSum> sum;
        processes_.at_chosen_state(chooser(request_.at), [&](const CodeModel& code, auto state) {
            if (!request_.at) {
                exports::write_massif(code, style_of(code), sink_of(file));
                return;
            }
            if (!sum) {
                sum.emplace(style_of(code), code.identity());
            }
            sum->add_state(code, state);
        });
        if (sum) {
            sum->write(sink_of(file));
        }
        file.commit();
    }

    /// Reads the profiles twice, first for the moments, so that they are never all in memory.
    void write_sum_over_time() {
        OutputFile file(request_.output, inputs_, profile::Content::massif);
        exports::WallClock clock;
        processes_.in_order([&](const CodeModel& code) { clock.add(code.profile()); });
        std::optional<exports::MassifSum> sum;
        processes_.at_chosen_state(chooser(request_.at), [&](const CodeModel& code, auto) {
            if (!sum) {
                sum.emplace(style_of(code), clock);
            }
            sum->add_history(code);
        });
        if (sum) {
            sum->write(sink_of(file));
        }
        file.commit();
    }

    void write_each() {
        if (request_.at) {
            throw Error("--at writes one file, but -o names a folder");
        }
        if (mkdir(request_.output.c_str(), 0777) != 0 && errno != EEXIST) {
            throw Error(fmt::format("cannot make {}: {}", request_.output, std::strerror(errno)));
        }
        processes_.at_chosen_state(chooser(request_.at), [&](const CodeModel& code, auto) {
            OutputFile file(path_for(code.profile()), inputs_, profile::Content::massif);
            exports::write_massif(code, style_of(code), sink_of(file));
            file.commit();
        });
    }

    /// Avoids the name `massif.out.*`, which the readers would take for a newer run.
    std::string path_for(const Profile& profile) {
        std::string_view stem = base_name(profile.path);
        stem.remove_suffix(stem.ends_with(".hsp") ? 4 : 0);
        std::string name(stem);
        for (int copy = 2; !names_.insert(name).second; ++copy) {
            name = fmt::format("{}-{}", stem, copy);
        }
        const std::string& folder = request_.output;
        return fmt::format("{}{}{}.massif", folder, folder.ends_with('/') ? "" : "/", name);
    }

    const ExportRequest& request_;
    std::vector<std::string> settings_;
    Processes processes_;
    std::vector<std::string> inputs_;
    std::set<std::string> names_;
};

}  // namespace

void export_massif(const ExportRequest& request) {
    MassifExport(request).run();
}

#ifdef HAVE_SQLITE3
void export_sqlite(const ExportRequest& request) {
    Processes processes(request.input);
    OutputFile file(request.output, input_files(request));
    {
        exports::Database database(file.temporary_path(), request.output);
        exports::SqliteExport tables(database);
        if (request.at) {
            processes.at_chosen_state(chooser(request.at), [&](const CodeModel& code, auto state) {
                tables.add(code, state);
            });
        } else {
            processes.in_order([&](const CodeModel& code) { tables.add(code, {}); });
        }
        tables.finish();
        if (file.temporary_path().empty()) {
            file.write(database.serialize());
        }
    }
    file.commit();
}
#endif

}  // namespace heapscope::cli
