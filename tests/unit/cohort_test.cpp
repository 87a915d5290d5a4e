#include <gtest/gtest.h>

#include <random>

#include "heapscope/format/frees.h"

namespace heapscope::format {
namespace {

/// Small numbers are as likely as large ones.
std::uint32_t up_to(std::uint32_t most, std::mt19937& random) {
    const std::uint64_t bits = random();
    return static_cast<std::uint32_t>((bits >> random() % 32) % (std::uint64_t{most} + 1));
}

TEST(Cohort, RangesAndCodesAreThoseOfTheManual) {
    constexpr std::uint32_t now = 20;
    std::vector<std::array<std::uint64_t, 2>> found;
    for (std::uint32_t birth = 0; birth < now; ++birth) {
        if (const Cohort cohort = Cohort::of(birth, now); cohort.first == birth) {
            found.push_back({birth, cohort.code(now)});
        }
    }
    const decltype(found) firsts_and_codes{{0, 0},  {1, 14}, {5, 13}, {9, 10}, {11, 9}, {13, 8},
                                           {15, 5}, {16, 4}, {17, 3}, {18, 2}, {19, 1}};
    EXPECT_EQ(found, firsts_and_codes);
}

TEST(Cohort, HoldsItsBirthsAndSurvivesEncodingAndThinning) {
    std::mt19937 random(1);
    for (int round = 0; round < 100'000; ++round) {
        const std::uint32_t now = 1 + up_to(UINT32_MAX - 1, random);
        const std::uint32_t birth = now - 1 - up_to(now - 1, random);
        const std::uint32_t later = now + up_to(UINT32_MAX - now, random);
        const Cohort cohort = Cohort::of(birth, now);
        const auto last = static_cast<std::uint32_t>(cohort.end() - 1);

        ASSERT_TRUE(cohort.first <= birth && birth <= last && last < now) << birth << " " << now;
        ASSERT_LE(2 * std::uint64_t{last - cohort.first}, now - birth) << birth << " " << now;
        ASSERT_LT(cohort.code(now), 256U) << birth << " " << now;
        ASSERT_EQ(Cohort::from_code(cohort.code(now), now), cohort) << birth << " " << now;
        for (const std::uint32_t edge : {cohort.first, last}) {
            ASSERT_EQ(Cohort::of(edge, now), cohort) << birth << " " << now;
            ASSERT_EQ(Cohort::of(edge, later), Cohort::of(birth, later))
                << birth << " " << now << " " << later;
        }
    }
}

TEST(Cohort, CodeOfNoEarlierEpochGivesThePresentOne) {
    EXPECT_EQ(Cohort::from_code(2, 3), Cohort{1});
    EXPECT_EQ(Cohort::from_code(3, 3), Cohort{3});
    EXPECT_EQ(Cohort::from_code(1, 0), Cohort{0});
    for (const std::uint64_t code : {std::uint64_t{157}, std::uint64_t{161}, UINT64_MAX}) {
        EXPECT_EQ(Cohort::from_code(code, UINT32_MAX), Cohort{UINT32_MAX}) << code;
    }
}

}  // namespace
}  // namespace heapscope::format
