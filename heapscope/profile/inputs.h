// From the paths on a command line to the processes that they stand for.
#pragma once

#include "heapscope/profile/read.h"

namespace heapscope::profile {

/// One process's file, of which only the beginning has been read.
struct Input {
    std::string path;
    Capabilities has;
    Process process;
    /// When the process began, or failing that when the file was written.
    std::int64_t unix_us = 0;
    std::int64_t written_unix_us = 0;
    /// The whole content if the input is a pipe, because a pipe cannot be read twice.
    std::shared_ptr<const std::string> contents;
};

struct InputFilter {
    bool all_runs = false;
    std::vector<std::int64_t> pids;
    std::vector<std::int64_t> ranks;
};

/// A profile that was found in a folder, is empty, and is not older than the chosen run.
struct BlankProfile {
    std::string path;
    /// It is newer than every file of the run, so it may be the only trace of a later run.
    bool is_after_the_run = false;
};

struct FoundInputs {
    std::vector<Input> inputs;             ///< never empty; by rank, then by start
    std::vector<BlankProfile> blanks;      ///< none if processes were chosen by pid or rank
    std::vector<std::string> passed_over;  ///< the files of the processes that were not chosen
    std::vector<Lack> lacks;               ///< what the runs as a whole lack, such as a rank
    std::vector<std::string> warnings;
    std::size_t older_runs = 0;  ///< in the folders, and left out
};

/// `paths` are files, folders or `-`; none means the current folder. Throws `Error`.
FoundInputs find_inputs(const std::vector<std::string>& paths, const InputFilter& filter = {});

/// The bytes of an input as they are stored.
std::unique_ptr<Source> open_input(const Input& input);

Profile load(const Input& input, const ReadOptions& options = {});

}  // namespace heapscope::profile
