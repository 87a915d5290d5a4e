// Reading one file, whatever its kind and compression.
#pragma once

#include "heapscope/profile/profile_parser.h"
#include "heapscope/profile/source.h"

namespace heapscope::profile {

/// `path` is only for messages. Throws `Error`, naming the file, the place and the cause.
Profile read_source(std::unique_ptr<Source> source, const std::string& path,
                    const ReadOptions& options = {});

/// Reads a regular file, and starts over if its writer thins it meanwhile.
Profile read_file(const std::string& path, const ReadOptions& options = {});

enum class Content : std::uint8_t { profile, massif, other };

/// Tells a regular file's format from its first bytes, after decompression. The rest is not
/// checked.
Content content_of(const std::string& path);

/// Keeps up with a profile that is still being written.
class Follower {
public:
    explicit Follower(std::string path);

    /// Reads what has been appended, or all again if the file was thinned. Returns whether
    /// anything was new. References into `profile()` do not survive it. Throws `Error`.
    bool poll();

    const Profile& profile() const { return parser_->profile(); }
    /// Counts the restarts. After each, the states have new positions.
    std::size_t generation() const { return generation_; }

private:
    void start_over();

    std::string path_;
    std::string header_;
    std::unique_ptr<Source> source_;
    std::unique_ptr<ProfileParser> parser_;
    std::size_t generation_ = 0;
};

}  // namespace heapscope::profile
