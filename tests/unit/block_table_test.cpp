#include "heapscope/native/counting/block_table.h"

#include <gtest/gtest.h>

#include <cstdlib>
#include <set>

namespace heapscope::native {

void* reserve_memory(std::size_t bytes) {
    return std::calloc(bytes, 1);
}

namespace {

const void* pointer_to(std::uintptr_t address) {
    return reinterpret_cast<const void*>(address);
}

class WideShadowMap : public testing::Test {
protected:
    void SetUp() override { ASSERT_TRUE(map.open()); }
    void TearDown() override { map.close(); }

    ShadowMap<std::uint32_t, 52> map;
};

TEST_F(WideShadowMap, KeepsAddressesApartThatDifferOnlyInHighBits) {
    constexpr std::uintptr_t low = 0x1000;
    std::set<std::uint32_t*> slots{map.find_or_add(pointer_to(low))};
    for (const unsigned bit : {38, 47, 48, 51}) {
        const void* block = pointer_to(low | std::uintptr_t{1} << bit);
        EXPECT_EQ(map.find(block), nullptr) << bit;
        std::uint32_t* slot = map.find_or_add(block);
        ASSERT_NE(slot, nullptr) << bit;
        EXPECT_EQ(map.find(block), slot) << bit;
        EXPECT_TRUE(slots.insert(slot).second) << bit;
    }
}

TEST_F(WideShadowMap, IgnoresTheTagOfAPointer) {
    constexpr std::uintptr_t address = 0xffff'0000'1000;
    const std::uint32_t* slot = map.find_or_add(pointer_to(address));
    EXPECT_EQ(map.find(pointer_to(address | std::uintptr_t{0xa5} << 56)), slot);
}

TEST(BlockTable, GivesBackSizesOfEachForm) {
    constexpr recorder::SiteId site{7};
    for (const std::uint64_t bytes : {0UL, 16UL, 17UL, (1UL << 27) - 1, 1UL << 27, 1UL << 51}) {
        std::array<BlockTable::Slot, 3> slots{};
        BlockTable::put(slots.data(), {site, {}, bytes});
        EXPECT_EQ(BlockTable::get(slots.data()).bytes, bytes);
        EXPECT_EQ(BlockTable::peek(slots.data()).bytes, bytes);
        EXPECT_EQ(BlockTable::peek(slots.data()).site, site);
        EXPECT_FALSE(BlockTable::is_taken(&slots[1]) || BlockTable::is_taken(&slots[2]));
        BlockTable::vacate(slots.data());
        EXPECT_FALSE(BlockTable::peek(slots.data()));
    }
}

}  // namespace
}  // namespace heapscope::native
