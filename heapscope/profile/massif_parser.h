#pragma once

#include "heapscope/profile/massif_tree.h"
#include "heapscope/profile/profile_parser.h"

namespace heapscope::profile {

/// Whether a file that begins with these bytes is meant to be in Massif's format.
bool looks_like_massif(std::string_view first_bytes);

/// Builds a `Profile` from the text of a Massif file, fed in pieces of any size.
class MassifParser {
public:
    explicit MassifParser(const std::string& path, const ReadOptions& options = {});

    /// Throws `Error`, naming the line.
    void feed(format::Bytes bytes);
    bool finished() const { return process_only_ && expected_ != Expected::header; }

    /// Ends the input. Throws `Error` if not even the header was there.
    Profile finish();

private:
    enum class Expected { header, snapshot, time, heap, extra, stacks, tree_kind, tree_node };

    void read_line(std::string_view line);
    void read_header_line(std::string_view line);
    void read_tree_kind(std::string_view line);
    void read_tree_node(std::string_view line);
    void end_snapshot();
    std::int64_t read_field(std::string_view line, std::string_view key, Expected next);
    std::int64_t read_number(std::string_view digits) const;
    [[noreturn]] void refuse(std::string_view cause) const;

    Profile profile_;
    MassifTree tree_{profile_};
    bool process_only_;
    Expected expected_ = Expected::header;
    std::string partial_line_;
    std::uint64_t line_number_ = 1;
    std::uint64_t last_whole_line_ = 0;
    std::uint64_t last_rule_line_ = 0;
    bool has_command_ = false;
    State state_;
};

}  // namespace heapscope::profile
