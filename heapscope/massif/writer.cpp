#include "heapscope/massif/writer.h"

namespace heapscope::massif {
namespace {

void write_words(std::string_view label, std::span<const std::string_view> words, TextBuffer& out) {
    out << label;
    for (const std::string_view word : words) {
        out << ' ' << OneLine{word};
    }
    out << (words.empty() ? " (none)\n" : "\n");
}

void start_node(std::size_t indent, std::size_t children, std::uint64_t bytes, TextBuffer& out) {
    out << Spaces{indent} << 'n' << children << ": " << bytes << ' ';
}

}  // namespace

void write_header(const Header& header, TextBuffer& out) {
    write_words("desc:", header.options, out);
    write_words("cmd:", header.command, out);
    out << "time_unit: " << header.time_unit << '\n';
}

void Writer::write(const Snapshot& snapshot, std::span<const WeighedStack> stacks,
                   TextBuffer& out) {
    out << rule << "snapshot=" << written_++ << '\n'
        << rule << "time=" << snapshot.time << "\nmem_heap_B=" << snapshot.heap_bytes
        << "\nmem_heap_extra_B=" << snapshot.extra_bytes
        << "\nmem_stacks_B=" << snapshot.stack_bytes << "\nheap_tree=";
    if (snapshot.tree == Tree::empty) {
        out << "empty\n";
        return;
    }
    out << (snapshot.tree == Tree::peak ? "peak\n" : "detailed\n");

    least_bytes_ = threshold_.of(snapshot.total_bytes());
    if (snapshot.heap_bytes == 0 && threshold_.millionths > 0) {
        least_bytes_ = 1;
    }
    tree_.weigh(stacks);
    const Vector<Branch> branches = callers_of(CallerTree::root, 0);
    start_node(0, branches.size(), snapshot.heap_bytes, out);
    out << (pages_ ? "(page allocation syscalls) mmap/mremap/brk"
                   : "(heap allocation functions) malloc/new/new[]")
        << ", --alloc-fns, etc.\n";
    write_branches(branches, 0, 1, out);
}

/// Returns the node's callers in the order in which they are printed.
Vector<Writer::Branch> Writer::callers_of(std::uint32_t node, std::size_t depth) {
    Vector<Branch> branches;
    Branch small{};
    tree_.for_each_caller(node, depth, [&](CallerTree::Branch caller) {
        if (caller.bytes >= least_bytes_) {
            branches.push_back({caller, symbols_.address(caller.frame)});
        } else {
            ++small.merged;
            small.bytes += caller.bytes;
        }
    });
    if (small.merged > 0) {
        branches.push_back(small);
    }
    std::sort(branches.begin(), branches.end(), [](const Branch& a, const Branch& b) {
        return a.bytes != b.bytes ? a.bytes > b.bytes : a.address < b.address;
    });
    return branches;
}

void Writer::write_branches(const Vector<Branch>& branches, std::size_t depth, std::size_t indent,
                            TextBuffer& out) {
    for (const Branch& branch : branches) {
        if (branch.merged > 0) {
            start_node(indent, 0, branch.bytes, out);
            out << "in " << branch.merged << (branch.merged == 1 ? " place," : " places, all")
                << " below massif's threshold (";
            out.fixed(threshold_, 2) << "%)\n";
            continue;
        }
        const Vector<Branch> callers = callers_of(branch.node, depth + 1);
        const std::size_t locations = symbols_.location_count(branch.frame);
        for (std::size_t i = 0; i < locations; ++i) {
            start_node(indent + i, i + 1 < locations ? 1 : callers.size(), branch.bytes, out);
            write_location(branch, i, out);
        }
        write_branches(callers, depth + 1, indent + locations, out);
    }
}

void Writer::write_location(const Branch& branch, std::size_t index, TextBuffer& out) const {
    const Symbols::Location location = symbols_.location(branch.frame, index);
    out << "0x" << Hex{branch.address} << ": "
        << OneLine{location.function.empty() ? "???" : location.function};
    if (!location.file.empty()) {
        out << " (" << OneLine{location.file} << ':' << location.line << ')';
    } else if (!location.object.empty()) {
        out << " (in " << OneLine{location.object} << ')';
    }
    out << '\n';
}

}  // namespace heapscope::massif
