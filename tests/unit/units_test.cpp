#include "heapscope/base/units.h"

#include <gtest/gtest.h>

namespace heapscope {
namespace {

TEST(Units, SizesArePowersOf1024InAnyCase) {
    EXPECT_EQ(parse_size("0"), 0U);
    EXPECT_EQ(parse_size("12B"), 12U);
    EXPECT_EQ(parse_size("1.5k"), 1536U);
    EXPECT_EQ(parse_size("64Mb"), 64U << 20);
    EXPECT_EQ(parse_size("3 GiB"), 3ULL << 30);
}

TEST(Units, BadSizesAreRefused) {
    for (const char* text : {"", "K", ".", "-1", "1X", "1iB", "1Ki", "1.2.3", "1,5M", "99999P"}) {
        EXPECT_EQ(parse_size(text), std::nullopt) << text;
    }
}

TEST(Units, Durations) {
    EXPECT_EQ(parse_duration_us("250ms"), 250'000U);
    EXPECT_EQ(parse_duration_us("1.5"), 1'500'000U);
    EXPECT_EQ(parse_duration_us("2m"), 120'000'000U);
    EXPECT_EQ(parse_duration_us("soon"), std::nullopt);
}

}  // namespace
}  // namespace heapscope
