#pragma once

#include "heapscope/recorder/identity.h"
#include "heapscope/recorder/output/output_file.h"

namespace heapscope::recorder {

/// `path`, starting from the folder in which the run began if it is relative.
TextBuffer absolute_path(std::string_view path, const Identity& identity);

/// A process's two files, under names that no other process has.
class ProcessFiles {
public:
    /// Opens both files, or neither and says why in `cause`.
    bool open(const protocol::Options& options, const Identity& identity, TextBuffer& cause);
    void close();
    /// Where the files are. Empty if there are none.
    const char* folder() const { return folder_.empty() ? "" : folder_.view().data(); }

    /// Warns that a write failed. Only the first failure is reported, since later ones usually have
    /// the same cause.
    void report_failure(const OutputFile& file, int error);

    OutputFile massif;
    OutputFile profile;

private:
    struct Name;

    bool claim(const Name& massif_name, const Name& profile_name, const Identity& identity,
               TextBuffer& cause);
    void announce(const protocol::Options& options);

    TextBuffer folder_;  ///< with its closing null, so that reading it writes nothing
    int announcements_ = -1;
    bool failure_reported_ = false;
};

}  // namespace heapscope::recorder
