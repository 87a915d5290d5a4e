#include <sys/stat.h>
#include <unistd.h>

#include "config.h"
#include "heapscope/cli/export_formats.h"
#include "heapscope/report/ranking.h"

namespace heapscope::cli {
namespace {

/// The groups of options that only some formats take.
enum Takes : unsigned {
    difference = 1,
    stacks = 2,  ///< --metric, --kind, --runtime-frames, --short-names
    grouping = 4,
    massif_settings = 8,
};

struct Format {
    const char* name;
    unsigned takes;
    bool is_binary;
    /// Null if the library is missing.
    void (*write)(const ExportRequest&);
    const char* library = nullptr;
};

#ifdef HAVE_PROTOZERO
constexpr auto* pprof_writer = export_pprof;
#else
constexpr std::nullptr_t pprof_writer = nullptr;
#endif
#ifdef HAVE_SQLITE3
constexpr auto* sqlite_writer = export_sqlite;
#else
constexpr std::nullptr_t sqlite_writer = nullptr;
#endif

constexpr std::array<Format, 6> formats{{
    {"massif", massif_settings, false, export_massif},
    {"callgrind", difference | stacks, false, export_callgrind},
    {"pprof", difference | stacks, true, pprof_writer, "protozero"},
    {"folded", difference | stacks | grouping, false, export_folded},
    {"sqlite", 0, true, sqlite_writer, "SQLite"},
    {"csv", difference | stacks | grouping, false, export_csv},
}};

std::vector<std::string> names_of_formats(unsigned taking = 0) {
    std::vector<std::string> names;
    for (const Format& format : formats) {
        if ((format.takes & taking) == taking) {
            names.emplace_back(format.name);
        }
    }
    return names;
}

class Export : public Command {
public:
    void declare(Options& options) override {
        options.choice("-f,--format", names_of_formats(), "The format to write",
                       [this](std::size_t i) { format_ = &formats[i]; });
        options.text("-o,--output", request_.output, "FILE",
                     "Where to write; for massif, a folder gets a file for each process [standard "
                     "output]");
        declare_snapshots(options);
        declare_inputs(options, request_.input);
        declare_stacks(options);
        declare_massif_setting(options, "--threshold", "PERCENT", "The smallest share in a tree");
        declare_massif_setting(options, "--max-snapshots", "N", "The most snapshots");
        declare_massif_setting(options, "--detailed-freq", "N", "Every Nth snapshot has a tree");
    }

    int run() override {
        if (format_ == nullptr) {
            throw Error("choose a format with --format: " +
                        report::format_list(names_of_formats(), "or"));
        }
        if (format_->write == nullptr) {
            throw Error(std::string("this heapscope was built without ") + format_->library +
                        ", which --format " + format_->name + " needs");
        }
        check_option_combinations();
        if (format_->is_binary && request_.output == "-" && isatty(STDOUT_FILENO) != 0) {
            throw Error(std::string(format_->name) + " is not text; name a file with -o");
        }
        format_->write(request_);
        return exit_fine;
    }

private:
    void declare_snapshots(Options& options) {
        options.text(
            "--at", request_.at, "SEL",
            "An index, first, last, peak, final, a duration or a snapshot's name [as in top; for "
            "massif, sqlite and csv, the whole history]");
        options.text("--from", request_.from, "SEL",
                     "Export the change since this snapshot [first; with --baseline, its peak]");
        options.text("--to", request_.to, "SEL",
                     "Export the change up to this snapshot [last; with --baseline, the peak]");
        options.text("--baseline", request_.baseline, "INPUT",
                     "Export the change since this earlier run");
    }

    void declare_stacks(Options& options) {
        options.choice("--by", report::grouping_names(),
                       "What a row of csv stands for, or with function or line a frame of folded",
                       [this](std::size_t i) { request_.by = static_cast<analysis::Grouping>(i); });
        options.choice(
            "--metric", report::metric_names(),
            "The counter for folded and csv, and the first for callgrind and pprof [bytes]",
            [this](std::size_t i) { request_.metric = static_cast<profile::Counter>(i); });
        options.choice(
            "--kind", report::kind_names(),
            "Export the stacks of mappings or of threads' stacks instead [heap]",
            [this](std::size_t i) { request_.kind = static_cast<profile::MemoryKind>(i); });
        options.flag("--runtime-frames", request_.runtime_frames,
                     "Keep the innermost frames, even inside a language runtime");
        options.flag("--short-names", request_.short_names,
                     "Leave out C++ parameters and template arguments");
    }

    /// The profiler's option of the same name checks the value.
    void declare_massif_setting(Options& options, const std::string& name, const char* value_name,
                                const std::string& help) {
        options.custom(name, value_name, help + ", for massif [as in the run]",
                       [this, name](Options::Text value) {
                           request_.massif_options.push_back(name + "=" + value);
                       });
    }

    void check_option_combinations() const {
        refuse_unless(difference, request_.is_difference(), "--from, --to and --baseline need");
        refuse_unless(stacks, request_.shapes_stacks(),
                      "--kind, --metric, --runtime-frames and --short-names need");
        refuse_unless(grouping, request_.by.has_value(), "--by needs");
        refuse_unless(massif_settings, !request_.massif_options.empty(),
                      "--threshold, --max-snapshots and --detailed-freq need");
        if (request_.at && (request_.from || request_.to) && !request_.baseline) {
            throw Error("--at exports one snapshot, and --from and --to a change; choose one");
        }
    }

    void refuse_unless(Takes group, bool is_given, const std::string& subject) const {
        if (is_given && (format_->takes & group) == 0) {
            throw Error(subject + " --format " +
                        report::format_list(names_of_formats(group), "or") + ", not " +
                        format_->name);
        }
    }

    const Format* format_ = nullptr;
    ExportRequest request_;
};

const Registration registration(
    {"export", "Write the formats that other tools read",
     "heapscope export --format pprof -o heap.pb.gz\n"
     "heapscope export --format folded --from first --to last | flamegraph.pl > change.svg\n"
     "heapscope export --format massif heapscope.4711.hsp -o killed.massif"},
    make<Export>);

}  // namespace

bool is_folder(const std::string& path) {
    struct stat status {};
    return path != "-" && stat(path.c_str(), &status) == 0 && S_ISDIR(status.st_mode);
}

std::vector<std::string> input_files(const ExportRequest& request) {
    std::vector<std::string> named = request.input.paths;
    if (named.empty()) {
        named.emplace_back(".");
    }
    if (request.baseline) {
        named.push_back(*request.baseline);
    }
    std::vector<std::string> files = named;
    for (const std::string& path : named) {
        // Only folders are looked into, as a pipe can be read just once.
        if (is_folder(path)) {
            const auto found = profile::find_inputs({path}, {request.input.filter.all_runs});
            for (const profile::Input& input : found.inputs) {
                files.push_back(input.path);
            }
        }
    }
    return files;
}

}  // namespace heapscope::cli
