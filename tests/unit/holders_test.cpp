// The scan for pointers on seeded random graphs, against a plain search from each root.
#include <gtest/gtest.h>

#include <random>
#include <set>

#include "tests/unit/made_up_program.h"

namespace heapscope::inspect {
namespace {

using format::RootKind;
using format::RootTotal;
using host::world;
using Blocks = std::set<std::size_t>;

constexpr std::uintptr_t word = sizeof(std::uintptr_t);
constexpr std::size_t root_count = 5;
constexpr AddressRange globals{0x1000, 0x1000 + root_count* word};
constexpr AddressRange heap{0xa000, 0x3e0000};

class RandomGraph {
public:
    explicit RandomGraph(unsigned seed) : random_(seed) {
        world.memory.assign(heap.end, 0);
        const std::size_t count = 2 + below(300);
        for (std::uintptr_t next = heap.begin + 16; program.blocks.size() < count;) {
            // Some are too large for the size field of the index, and some have no bytes.
            const std::uintptr_t bytes = word * below(below(40) == 0 ? 20'000 : 12);
            program.blocks.push_back({{next, next + bytes}, program.site_at(1 + below(6))});
            next += bytes + word * (2 + below(below(60) == 0 ? 20'000 : 3));
        }
        std::ranges::shuffle(program.blocks, random_);
        program.globals = globals;
        for (std::size_t root = 0; root < root_count; ++root) {
            point(globals.begin + root * word, below(count));
        }
        for (std::size_t left = count * below(20) / 10; left > 0; --left) {
            const AddressRange from = program.blocks[below(count)].range;
            if (const std::size_t to = below(count);
                !from.empty() && program.blocks[to].range != from) {
                point(from.begin + word * below(from.size() / word), to);
            }
        }
    }

    /// What the words in a range point to.
    Blocks targets(AddressRange range) const {
        Blocks found;
        for (auto at = pointers_.lower_bound(range.begin); at != pointers_.lower_bound(range.end);
             ++at) {
            found.insert(at->second);
        }
        return found;
    }

    Blocks closure(Blocks blocks) const {
        for (std::vector<std::size_t> open(blocks.begin(), blocks.end()); !open.empty();) {
            const std::size_t block = open.back();
            open.pop_back();
            for (const std::size_t target : targets(program.blocks[block].range)) {
                if (blocks.insert(target).second) {
                    open.push_back(target);
                }
            }
        }
        return blocks;
    }

    MadeUpProgram program;

private:
    std::size_t below(std::size_t limit) { return random_() % limit; }

    void point(std::uintptr_t address, std::size_t to) {
        const AddressRange block = program.blocks[to].range;
        const std::uintptr_t value =
            block.begin + (below(4) == 0 && !block.empty() ? below(block.size()) : 0);
        std::memcpy(&world.memory[address], &value, word);
        pointers_[address] = to;
    }

    std::mt19937 random_;
    std::map<std::uintptr_t, std::size_t> pointers_;
};

/// By root: the bytes that only it leads to. By "held", "lost" and "cycle": all such bytes.
using Figures = std::map<std::string, std::int64_t>;

Figures expected_of(const RandomGraph& graph) {
    const std::vector<LiveBlock>& blocks = graph.program.blocks;
    std::vector<std::vector<std::size_t>> roots_of(blocks.size());
    for (std::size_t root = 0; root < root_count; ++root) {
        const std::uintptr_t address = globals.begin + root * word;
        for (const std::size_t block : graph.closure(graph.targets({address, address + word}))) {
            roots_of[block].push_back(root);
        }
    }
    Blocks pointed_to = graph.targets({0, heap.end});
    Blocks dropped;
    for (std::size_t block = 0; block < blocks.size(); ++block) {
        if (!pointed_to.contains(block)) {
            dropped.insert(block);
        }
    }
    const Blocks lost = graph.closure(dropped);
    Figures figures;
    for (std::size_t block = 0; block < blocks.size(); ++block) {
        const auto bytes = static_cast<std::int64_t>(blocks[block].range.size());
        const char* fate = lost.contains(block) ? "lost" : "cycle";
        figures[roots_of[block].empty() ? fate : "held"] += bytes;
        if (roots_of[block].size() == 1) {
            figures[std::to_string(roots_of[block][0])] += bytes;
        }
    }
    return figures;
}

Figures found_in(const profile::Profile& profile) {
    Figures figures;
    const profile::Holders holders = profile.inspections.at(0).holders.value_or(profile::Holders{});
    for (const profile::Root& root : holders.roots) {
        if (root.kind == RootKind::global) {
            figures["held"] += root.totals[RootTotal::bytes];
            figures[std::string(profile.text(root.name))] += root.totals[RootTotal::sole_bytes];
        } else {
            figures[root.kind == RootKind::lost ? "lost" : "cycle"] +=
                root.totals[RootTotal::bytes];
        }
    }
    return figures;
}

Figures without_zeros(Figures figures) {
    std::erase_if(figures, [](const auto& figure) { return figure.second == 0; });
    return figures;
}

TEST(PointerScan, AgreesWithAPlainSearch) {
    for (unsigned seed = 0; seed < 60; ++seed) {
        world = {};
        world.files["/proc/thread-self/smaps"] =
            "1000-2000 rw-p 00000000 00:00 0 \nRss: 4 kB\n"
            "a000-3e0000 rw-p 00000000 00:00 0   [heap]\nRss: 3928 kB\n";
        set_pages(1, heap.end / 4096, std::uint64_t{1} << 63 | std::uint64_t{1} << 56);
        RandomGraph graph(seed);
        ASSERT_EQ(without_zeros(found_in(graph.program.inspect())),
                  without_zeros(expected_of(graph)))
            << "seed " << seed;
    }
}

// No page of these blocks is resident, so the scan reads nothing at their addresses.
TEST(PointerScan, FindsBlocksAtAddressesOf52Bits) {
    world = {};
    world.files["/proc/thread-self/smaps"] = "1000-2000 rw-p 00000000 00:00 0 \nRss: 4 kB\n";
    set_pages(1, 2, std::uint64_t{1} << 63 | std::uint64_t{1} << 56);
    world.memory.assign(0x2000, 0);
    const auto held = static_cast<std::uintptr_t>(0xf'ffff'f000'0000);
    std::memcpy(&world.memory[globals.begin], &held, word);
    MadeUpProgram program;
    program.globals = globals;
    program.blocks = {{{held, held + 24}, program.site_at(1)},
                      {{held + 32, held + 72}, program.site_at(2)}};
    EXPECT_EQ(without_zeros(found_in(program.inspect())),
              (Figures{{"held", 24}, {"0", 24}, {"lost", 40}}));
}

}  // namespace
}  // namespace heapscope::inspect
