// Memory from before an attach: in the scan for pointers, and in the table of mappings.
#include <gtest/gtest.h>

#include "tests/unit/made_up_program.h"

namespace heapscope::inspect {
namespace {

using format::Counter;
using host::world;
using recorder::MappingKind;
using recorder::Mappings;
using recorder::SiteId;
using Fates = std::map<std::int64_t, std::string>;

constexpr std::uintptr_t word = sizeof(std::uintptr_t);
constexpr std::uintptr_t global = 0x1000;
constexpr std::uintptr_t library_global = 0x1100;
constexpr AddressRange heap{0xa000, 0xc000};

void store(std::uintptr_t address, std::uintptr_t value) {
    std::memcpy(&world.memory[address], &value, word);
}

/// A heap as glibc lays it out. Each block that the host knows has a size of its own.
class GlibcHeap {
public:
    GlibcHeap() {
        world.files["/proc/thread-self/smaps"] =
            "1000-2000 rw-p 00000000 00:00 0 \nRss: 4 kB\n"
            "a000-c000 rw-p 00000000 00:00 0   [heap]\nRss: 8 kB\n"
            "20000-24000 rw-p 00000000 00:00 0 \nRss: 16 kB\n";
        set_pages(1, 0x24, std::uint64_t{1} << 63 | std::uint64_t{1} << 56);
        world.memory.assign(0x24000, 0);
        program_.globals = {global, global + word};
        program_.library_globals = {library_global, library_global + word};
    }

    std::uintptr_t add_old(std::uintptr_t chunk_bytes = 64) {
        store(top_ + word, chunk_bytes | (std::exchange(last_is_free_, false) ? 0 : 1));
        top_ += chunk_bytes;
        store(top_ + word, (heap.end - top_) | 1);
        return top_ - chunk_bytes + 2 * word;
    }

    std::uintptr_t add_free() {
        const std::uintptr_t block = add_old();
        store(top_, 64);
        last_is_free_ = true;
        return block;
    }

    std::uintptr_t add_new(std::uintptr_t bytes) {
        const std::uintptr_t block = add_old();
        program_.blocks.push_back({{block, block + bytes}, program_.site_at(bytes)});
        return block;
    }

    /// By the size of each known block: its kind of root, and a `*` for each old step of its path.
    Fates scan() {
        const profile::Holders holders =
            program_.inspect().inspections.back().holders.value_or(profile::Holders{});
        Fates fates;
        for (const profile::Holding& holding : holders.holdings) {
            const profile::Root& root = holders.roots[holding.root];
            std::string& fate = fates[holding.bytes];
            fate = root.is_preexisting                     ? "preexisting"
                   : root.kind == format::RootKind::global ? "global"
                   : root.kind == format::RootKind::lost   ? "lost"
                                                           : "other";
            for (auto link = holding.link; link; link = holders.links[*link].parent) {
                fate += holders.links[*link].is_preexisting ? "*" : "";
            }
        }
        return fates;
    }

private:
    MadeUpProgram program_{true};
    std::uintptr_t top_ = heap.begin;
    bool last_is_free_ = false;
};

class OldHeap : public testing::Test {
protected:
    OldHeap() { world = {}; }
};

TEST_F(OldHeap, LeadsFromAGlobalThroughChunksInUse) {
    GlibcHeap chunks;
    const std::uintptr_t table = chunks.add_old();
    const std::uintptr_t freed = chunks.add_free();
    const std::uintptr_t dropped = chunks.add_old();
    constexpr std::uintptr_t large = 0x21000;
    store(large + word, 0x2000 | 2);
    store(global, table);
    store(table, chunks.add_new(1));
    store(table + word, large + 2 * word);
    store(table + 2 * word, freed);
    store(large + 0x1800, chunks.add_new(2));
    store(freed + 4 * word, chunks.add_new(3));
    store(dropped, chunks.add_new(4));
    EXPECT_EQ(chunks.scan(),
              (Fates{{1, "global*"}, {2, "global**"}, {3, "lost"}, {4, "preexisting"}}));
}

TEST_F(OldHeap, PrefersAPointerIntoAPoolToOneInALibrarysBlock) {
    GlibcHeap chunks;
    const std::uintptr_t pool = chunks.add_old();
    const std::uintptr_t inner = chunks.add_old(96);
    const std::uintptr_t librarys = chunks.add_old();
    const std::uintptr_t entry = chunks.add_new(1);
    store(global, pool + word);
    store(pool, inner);
    store(inner, entry);
    store(library_global, librarys);
    store(librarys, entry);
    // Only the executable's path has two steps.
    EXPECT_EQ(chunks.scan(), (Fates{{1, "global**"}}));
}

TEST_F(OldHeap, PassesOverTheChunksInAThreadsCache) {
    GlibcHeap chunks;
    const std::uintptr_t cache = chunks.add_old(0x290);
    const std::uintptr_t first = chunks.add_old();
    const std::uintptr_t second = chunks.add_old();
    store(global, cache);
    // The third list is for chunks of this size.
    store(cache, std::uintptr_t{2} << 32);
    store(cache + 128 + 2 * word, first);
    store(first, second ^ first >> 12);
    store(second, second >> 12);
    store(first + 2 * word, chunks.add_new(1));
    store(second + 2 * word, chunks.add_new(2));
    EXPECT_EQ(chunks.scan(), (Fates{{1, "lost"}, {2, "lost"}}));
}

// A thread that is stopped inside `malloc` leaves any stale word where a header is yet to be.
TEST_F(OldHeap, LosesNothingBehindAWrongHeader) {
    for (const std::uintptr_t header :
         {0x0, 0x1, 0x11, 0x21, 0x40, 0x43, 0x49, 0x81, 0x101, 0x1000, 0xa051, -0x3f}) {
        for (std::size_t wrong = 0; wrong < 4; ++wrong) {
            world = {};
            GlibcHeap chunks;
            std::vector<std::uintptr_t> old;
            for (std::uintptr_t bytes = 1; bytes <= 4; ++bytes) {
                old.push_back(chunks.add_old());
                store(old.back() + word, chunks.add_new(bytes));
            }
            store(global, old[0]);
            store(old[wrong] - word, header);
            const Fates fates = chunks.scan();
            EXPECT_EQ(fates.size(), 4U);
            for (const auto& [bytes, fate] : fates) {
                EXPECT_TRUE(fate == "global*" || fate == "preexisting")
                    << "block " << bytes << " is " << fate << " with " << header << " in " << wrong;
            }
        }
    }
}

/// The live bytes that each site has gained since the last call.
std::map<SiteId, std::int64_t> gains_of(Mappings& mappings) {
    Vector<recorder::MappingChange> changes;
    mappings.move_changes_to(changes);
    std::map<SiteId, std::int64_t> gains;
    for (const recorder::MappingChange& change : changes) {
        gains[change.site] += change.counters[Counter::live_bytes];
    }
    return gains;
}

TEST(OldMappings, CountOnlyOnceTheProgramClaimsThem) {
    using Gains = std::map<SiteId, std::int64_t>;
    Mappings mappings;
    mappings.map({40, 50}, {MappingKind::allocator});
    mappings.add_preexisting({0, 100}, MappingKind::unclaimed, true);
    mappings.add_preexisting({100, 200}, MappingKind::unclaimed, false);
    mappings.unmap({0, 10});
    mappings.map({10, 20}, {.mapper = {SiteId{1}}});
    EXPECT_EQ(gains_of(mappings), (Gains{{SiteId{1}, 10}}));

    mappings.claim({30, 70});
    mappings.unmap({30, 60});
    EXPECT_EQ(gains_of(mappings), (Gains{{SiteId::unrecorded, -20}}));

    mappings.claim_reserved({90, 130});
    mappings.protect({90, 130}, true, {SiteId{2}});
    EXPECT_EQ(gains_of(mappings), (Gains{{SiteId{2}, 30}}));
    EXPECT_EQ(mappings.reserved_bytes(), 0);

    mappings.inherit_all();
    EXPECT_EQ(gains_of(mappings), (Gains{{SiteId{1}, 10}, {SiteId{2}, 30}}));
}

}  // namespace
}  // namespace heapscope::inspect
