// Excerpts of the program's source files.
#pragma once

#include "heapscope/profile/profile.h"
#include "heapscope/report/json.h"

namespace heapscope::report::html {

struct SourceLine {
    std::string file;
    std::uint32_t line = 0;
};

class Sources {
public:
    /// A file is looked for under each of `folders`, and then where it was compiled.
    explicit Sources(std::vector<std::string> folders) : folders_(std::move(folders)) {}

    /// Adds the line with its neighbours, if the file is at hand.
    void add(const SourceLine& wanted, const profile::Process& process);
    /// The same for as many of the lines as there is room for.
    void add_while_room(const std::vector<SourceLine>& lines, const profile::Process& process);

    /// Writes the fields `sources`, by file and line number, and `sourcesCut`.
    void write_fields(JsonWriter& json) const;

private:
    struct File {
        std::vector<std::string> lines;
        std::vector<bool> wanted;
        bool newer_than_run = false;
    };

    File load(const std::string& name, const profile::Process& process) const;

    std::vector<std::string> folders_;
    std::map<std::string, File> files_;
    std::size_t bytes_ = 0;
    bool cut_ = false;
};

}  // namespace heapscope::report::html
