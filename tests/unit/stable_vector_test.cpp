#include "heapscope/base/stable_vector.h"

#include <gtest/gtest.h>

#include <numeric>
#include <random>
#include <vector>

namespace heapscope {
namespace {

TEST(StableVector, RunsStayTogetherAndInPlace) {
    std::mt19937 random(1);
    StableVector<int> items;
    std::vector<std::pair<std::span<const int>, std::vector<int>>> runs;
    for (int round = 0; round < 2000; ++round) {
        std::vector<int> run(random() % (round % 100 == 0 ? 5000 : 20));
        std::iota(run.begin(), run.end(), round);
        runs.emplace_back(items.slice(items.append(run), run.size()), run);
    }
    for (const auto& [kept, run] : runs) {
        ASSERT_TRUE(std::ranges::equal(kept, run));
    }
}

TEST(StableVector, SingleItemsAreNumberedInARow) {
    StableVector<std::uint32_t> items;
    for (std::uint32_t number = 0; number < 10'000; ++number) {
        ASSERT_EQ(items.count(), number);
        items.push_back(number);
    }
    for (std::uint32_t number = 0; number < 10'000; ++number) {
        ASSERT_EQ(items[number], number);
    }
}

}  // namespace
}  // namespace heapscope
