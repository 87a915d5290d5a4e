#include "heapscope/profile/inputs.h"

#include <dirent.h>
#include <fmt/format.h>
#include <sys/stat.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <set>
#include <tuple>

#include "heapscope/base/glob.h"
#include "heapscope/base/text.h"
#include "heapscope/profile/decompress.h"
#include "heapscope/profile/error.h"
#include "heapscope/profile/identity.h"
#include "heapscope/profile/jobs.h"

namespace heapscope::profile {
namespace {

[[noreturn]] void refuse_path(const std::string& path) {
    throw Error(fmt::format("cannot read {}: {}", path, std::strerror(errno)));
}

bool has_profile_name(std::string_view path) {
    return std::ranges::any_of(compression_suffixes, [&](const char* suffix) {
        return path.ends_with(std::string(".hsp") + suffix);
    });
}

bool has_massif_name(std::string_view path) {
    return glob_matches("massif.out*", base_name(path)) ||
           glob_matches("heapscope.out*", base_name(path));
}

std::vector<std::string> list_folder(const std::string& folder) {
    const std::unique_ptr<DIR, int (*)(DIR*)> entries(opendir(folder.c_str()), closedir);
    if (!entries) {
        refuse_path(folder);
    }
    const std::string prefix = folder == "." ? "" : folder + (folder.ends_with('/') ? "" : "/");
    std::vector<std::string> paths;
    while (const dirent* entry = readdir(entries.get())) {
        if (entry->d_name[0] != '.' && prefix + entry->d_name != "-") {
            paths.push_back(prefix + entry->d_name);
        }
    }
    std::sort(paths.begin(), paths.end());
    return paths;
}

struct Unreadable {
    std::string path;
    std::int64_t unix_us;
    bool is_blank;
    std::string message;
};

std::string run_of(const Input& input) {
    return input.process.run.empty() ? input.path : input.process.run;
}

/// Removes all inputs but those of the newest run, and returns the number of runs removed.
std::size_t keep_newest_run(std::vector<Input>& inputs) {
    // A Massif file under another name, beside profiles, is more likely an export than a run.
    const auto rank = [](const Input& input) {
        return std::pair(input.has.records || has_massif_name(input.path), input.unix_us);
    };
    const std::string newest =
        run_of(*std::max_element(inputs.begin(), inputs.end(), [&](const Input& a, const Input& b) {
            return rank(a) < rank(b);
        }));
    std::set<std::string> runs;
    std::erase_if(inputs,
                  [&](const Input& input) { return *runs.insert(run_of(input)).first != newest; });
    return runs.size() - 1;
}

/// Warns of the unreadable files in a folder, or throws. Such a file has no run id, so unless it is
/// older than the run, skipping it could hide the process that matters.
void report_unreadable(const std::vector<Unreadable>& failures, const std::vector<Input>& inputs,
                       bool all_runs, FoundInputs& found) {
    const std::set<std::string> massif_files = massif_files_of(inputs);
    for (const Unreadable& failure : failures) {
        // The Massif file stays empty until its process ends.
        if (massif_files.contains(file_identity(failure.path)) ||
            (!inputs.empty() && !has_profile_name(failure.path))) {
            continue;
        }
        const bool is_older = !all_runs && std::ranges::all_of(inputs, [&](const Input& input) {
            return failure.unix_us / 1'000'000 < input.unix_us / 1'000'000;
        });
        if (inputs.empty() || !(is_older || failure.is_blank)) {
            throw Error(failure.message);
        }
        found.warnings.push_back("warning: skipped " + failure.message);
        if (!is_older) {
            found.blanks.push_back(
                {failure.path, std::ranges::all_of(inputs, [&](const Input& input) {
                     return failure.unix_us > input.written_unix_us;
                 })});
        }
    }
}

void add_folder(const std::string& folder, bool all_runs, FoundInputs& found) {
    std::vector<Input> inputs;
    std::vector<Unreadable> failures;
    for (const std::string& path : list_folder(folder)) {
        struct stat status {};
        if (stat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode)) {
            continue;
        }
        try {
            inputs.push_back(identify(path, status));
        } catch (const Error& error) {
            if (has_profile_name(path) || (has_massif_name(path) && status.st_size == 0)) {
                failures.push_back({path, written_unix_us(status),
                                    dynamic_cast<const BlankFile*>(&error) != nullptr,
                                    error.what()});
            }
        }
    }
    drop_repeats(inputs);
    if (!all_runs && !inputs.empty()) {
        found.older_runs += keep_newest_run(inputs);
    }
    report_unreadable(failures, inputs, all_runs, found);
    if (inputs.empty()) {
        throw Error(
            fmt::format("there is no profile or Massif file in {}; make one with "
                        "`heapscope run PROGRAM`",
                        folder == "." ? "the current folder" : folder));
    }
    std::move(inputs.begin(), inputs.end(), std::back_inserter(found.inputs));
}

void keep_matching(FoundInputs& found, std::optional<std::int64_t> Process::*member,
                   const std::vector<std::int64_t>& wanted, std::string_view what) {
    std::set<std::int64_t> present;
    for (const Input& input : found.inputs) {
        if (const auto& value = input.process.*member) {
            present.insert(*value);
        }
    }
    for (const std::int64_t value : wanted) {
        if (!present.contains(value)) {
            std::string known;
            for (auto next = present.begin(); next != present.end() && known.size() < 60;) {
                known += fmt::format(" {}", *next);
                known += ++next == present.end() ? "" : known.size() < 59 ? "," : ", ...";
            }
            throw Error(
                fmt::format("no process has {} {}; the input has{}{}", what, value,
                            known.empty() ? " none" : known,
                            found.older_runs > 0 ? " (--all-runs reads the older runs too)" : ""));
        }
    }
    if (wanted.empty()) {
        return;
    }
    found.blanks.clear();
    std::erase_if(found.inputs, [&](const Input& input) {
        const bool is_wanted = std::count(wanted.begin(), wanted.end(), input.process.*member) > 0;
        if (!is_wanted) {
            found.passed_over.push_back(input.path);
        }
        return !is_wanted;
    });
}

}  // namespace

FoundInputs find_inputs(const std::vector<std::string>& paths, const InputFilter& filter) {
    FoundInputs found;
    bool has_folder = false;
    for (const std::string& path : paths.empty() ? std::vector<std::string>{"."} : paths) {
        struct stat status {};
        if (path != "-" && stat(path.c_str(), &status) != 0) {
            refuse_path(path);
        }
        if (S_ISDIR(status.st_mode)) {
            add_folder(path, filter.all_runs, found);
            has_folder = true;
        } else {
            found.inputs.push_back(identify(path, status));
        }
    }
    drop_repeats(found.inputs);
    // A user who names one file, or selects processes, has left the other ranks out on purpose.
    if ((has_folder || paths.size() > 1) && filter.pids.empty() && filter.ranks.empty()) {
        found.lacks = missing_ranks(found.inputs);
    }
    keep_matching(found, &Process::pid, filter.pids, "pid");
    keep_matching(found, &Process::rank, filter.ranks, "rank");
    std::stable_sort(found.inputs.begin(), found.inputs.end(), [](const Input& a, const Input& b) {
        return std::tie(a.process.rank, a.process.start_unix_us, a.process.pid) <
               std::tie(b.process.rank, b.process.start_unix_us, b.process.pid);
    });
    return found;
}

std::unique_ptr<Source> open_input(const Input& input) {
    return input.contents ? open_bytes(*input.contents) : open_file(input.path);
}

Profile load(const Input& input, const ReadOptions& options) {
    return input.contents ? read_source(open_input(input), input.path, options)
                          : read_file(input.path, options);
}

}  // namespace heapscope::profile
