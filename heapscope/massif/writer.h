// The Massif file format, for the recorder and for `heapscope export`.
#pragma once

#include "heapscope/base/text_buffer.h"
#include "heapscope/massif/caller_tree.h"

namespace heapscope::massif {

/// Where the writer finds stacks and their names.
class Symbols : public StackList {
public:
    struct Location {
        std::string_view function;
        std::string_view file;  ///< as it is to be shown
        std::uint32_t line;
        std::string_view object;
    };

    virtual std::uint64_t address(std::uint32_t frame) const = 0;
    virtual std::size_t location_count(std::uint32_t frame) const = 0;
    virtual Location location(std::uint32_t frame, std::size_t index) const = 0;

protected:
    ~Symbols() = default;
};

enum class Tree : std::uint8_t { empty, detailed, peak };

struct Snapshot {
    std::uint64_t time = 0;
    std::uint64_t heap_bytes = 0;
    std::uint64_t extra_bytes = 0;
    std::uint64_t stack_bytes = 0;
    Tree tree = Tree::empty;

    std::uint64_t total_bytes() const { return heap_bytes + extra_bytes + stack_bytes; }
};

/// The line that opens each snapshot. A file that ends with it is cut off, and `ms_print` takes it
/// for a comment.
inline constexpr std::string_view rule = "#-----------\n";

struct Header {
    std::span<const std::string_view> options;
    std::span<const std::string_view> command;
    std::string_view time_unit;
};

void write_header(const Header& header, TextBuffer& out);

class Writer {
public:
    Writer(const Symbols& symbols, Percent threshold, bool pages)
        : symbols_(symbols), tree_(symbols), threshold_(threshold), pages_(pages) {}

    /// Appends the next snapshot. `stacks` is needed only for a tree.
    void write(const Snapshot& snapshot, std::span<const WeighedStack> stacks, TextBuffer& out);

private:
    /// The stacks that share a frame. If `merged` is not 0, it is the sum of that many branches
    /// below the threshold.
    struct Branch : CallerTree::Branch {
        std::uint64_t address = 0;
        std::uint32_t merged = 0;
    };

    Vector<Branch> callers_of(std::uint32_t node, std::size_t depth);
    void write_branches(const Vector<Branch>& branches, std::size_t depth, std::size_t indent,
                        TextBuffer& out);
    void write_location(const Branch& branch, std::size_t index, TextBuffer& out) const;

    const Symbols& symbols_;
    CallerTree tree_;
    Percent threshold_;
    bool pages_;
    std::uint64_t written_ = 0;
    std::uint64_t least_bytes_ = 0;
};

}  // namespace heapscope::massif
