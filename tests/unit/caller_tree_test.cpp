#include "heapscope/massif/caller_tree.h"

#include <gtest/gtest.h>

#include <map>
#include <random>
#include <vector>

namespace heapscope::massif {
namespace {

using Path = std::vector<std::uint32_t>;
using BytesByPath = std::map<Path, std::uint64_t>;

struct Paths final : StackList {
    std::uint32_t stack_count() const override { return static_cast<std::uint32_t>(all.size()); }
    std::uint32_t frame(std::uint32_t stack, std::size_t depth) const override {
        return depth < all[stack].size() ? all[stack][depth] : no_frame;
    }

    std::vector<Path> all;
};

void collect(CallerTree& tree, std::uint32_t node, const Path& path, std::size_t depth_left,
             BytesByPath& found) {
    std::vector<CallerTree::Branch> callers;
    tree.for_each_caller(node, path.size(),
                         [&](CallerTree::Branch caller) { callers.push_back(caller); });
    for (const CallerTree::Branch& caller : callers) {
        Path longer = path;
        longer.push_back(caller.frame);
        EXPECT_TRUE(found.emplace(longer, caller.bytes).second);
        if (depth_left > 1) {
            collect(tree, caller.node, longer, depth_left - 1, found);
        }
    }
}

TEST(CallerTree, AgreesWithPlainSumsHoweverFarItWasSplitBefore) {
    std::mt19937 chance(1);
    Paths paths;
    paths.all.resize(300);
    for (Path& path : paths.all) {
        path.resize(chance() % 7);
        std::ranges::generate(path, [&] { return chance() % 4; });
    }
    CallerTree tree(paths);
    for (const std::size_t depth : {1, 3, 2, 6, 4, 6}) {
        std::vector<WeighedStack> present(200);
        BytesByPath expected;
        for (WeighedStack& stack : present) {
            stack = {static_cast<std::uint32_t>(chance() % paths.all.size()), chance() % 3};
            Path start;
            for (const std::uint32_t frame : paths.all[stack.stack]) {
                start.push_back(frame);
                if (start.size() <= depth) {
                    expected[start] += stack.bytes;
                }
            }
        }
        tree.weigh(present);
        BytesByPath found;
        collect(tree, CallerTree::root, {}, depth, found);
        EXPECT_EQ(found, expected);
    }
}

}  // namespace
}  // namespace heapscope::massif
