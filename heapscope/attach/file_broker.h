#pragma once

#include <string>
#include <vector>

#include "heapscope/protocol/options.h"

namespace heapscope::attach {

/// Opens a process's output files for it, with the caller's rights. The process may have fewer, so
/// it gets only what the options name: it must not be able to write anywhere as the caller.
class FileBroker {
public:
    /// The options have a base folder.
    explicit FileBroker(const protocol::Options& options);

    /// A descriptor, or a negated errno value.
    int create(const std::string& path, bool must_be_new) const;

private:
    /// The exact paths at which an existing file may be overwritten.
    std::vector<std::string> fixed_paths_;
    /// A new file's path is one of these, followed by anything but a slash.
    std::vector<std::string> beginnings_;
};

}  // namespace heapscope::attach
