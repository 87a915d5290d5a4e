#include "heapscope/base/range_map.h"

#include <gtest/gtest.h>

#include <array>
#include <random>

namespace heapscope {
namespace {

TEST(RangeMap, AgreesWithAnArrayOfOwners) {
    constexpr std::uintptr_t addresses = 200;
    std::mt19937 random(1);
    RangeMap<int> map;
    std::array<int, addresses> owners{};
    for (int step = 1; step < 3000; ++step) {
        const std::uintptr_t begin = random() % addresses;
        const AddressRange range{begin, std::min(addresses, begin + random() % 20)};
        map.erase(range, [&](const auto& entry, AddressRange cut) {
            for (std::uintptr_t at = cut.begin; at < cut.end; ++at) {
                EXPECT_EQ(std::exchange(owners[at], 0), entry.value);
            }
        });
        if (random() % 3 != 0) {
            map.insert(range, step);
            std::fill(owners.begin() + range.begin, owners.begin() + range.end, step);
        }
        std::array<int, addresses> listed{};
        map.for_each([&](const auto& entry) {
            std::fill(listed.begin() + entry.range.begin, listed.begin() + entry.range.end,
                      entry.value);
        });
        ASSERT_EQ(listed, owners);
        EXPECT_EQ(map.at(begin) ? map.at(begin)->value : 0, owners[begin]);
    }
}

}  // namespace
}  // namespace heapscope
