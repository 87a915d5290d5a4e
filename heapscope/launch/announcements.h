// How `run` learns which files its processes wrote, and tells the user.
#pragma once

#include <string>
#include <vector>

namespace heapscope::launch {

/// A temporary file for the tool's --announce-to.
class Announcements {
public:
    /// Throws std::system_error if no temporary file can be made.
    Announcements();
    ~Announcements();
    Announcements(const Announcements&) = delete;
    Announcements& operator=(const Announcements&) = delete;

    const std::string& path() const { return path_; }

    /// No process has opened any file.
    bool empty() const;

    /// The announced files that still exist, in order, each once.
    std::vector<std::string> files() const;

private:
    std::string path_;
};

/// Whether the file begins like a profile, whatever its name.
bool is_profile(const std::string& path);

/// Names `files` and the command that reads them. `has_other_ranks` says that they are only a part.
std::string closing_hint(const std::vector<std::string>& files, bool has_other_ranks);

}  // namespace heapscope::launch
