#include <fmt/format.h>
#include <gtest/gtest.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <fstream>
#include <random>

#include "heapscope/analysis/parallel.h"
#include "heapscope/profile/timeline.h"
#include "heapscope/report/selection.h"
#include "tests/fuzz/exercise.h"

namespace heapscope {
namespace {

constexpr std::array fixture_names{"version1.hsp",          "version1-ages.hsp",
                                   "version1-mappings.hsp", "version1-holders.hsp",
                                   "version1-attached.hsp", "version1.massif"};

std::string fixture(const std::string& name) {
    std::ifstream file(HS_SOURCE_DIR "/tests/fixtures/" + name, std::ios::binary);
    return {std::istreambuf_iterator<char>(file), {}};
}

profile::Profile read(std::string_view bytes) {
    return profile::read_source(profile::open_bytes(bytes), "input");
}

std::vector<std::int64_t> sizes(const profile::Profile& profile) {
    std::vector<std::int64_t> bytes;
    bytes.reserve(profile.states.size());
    for (const profile::State& state : profile.states) {
        bytes.push_back(state.bytes());
    }
    return bytes;
}

TEST(Text, EscapesAllThatATerminalWouldObey) {
    using report::printable;
    constexpr auto utf8 = report::Charset::utf8;
    EXPECT_EQ(printable("a\x1b[2J\n\x7f"), "a\\x1b[2J\\n\\x7f");
    EXPECT_EQ(printable("caf\xc3\xa9 \xf0\x9f\x98\x80"), "caf\\u00e9 \\U0001f600");
    EXPECT_EQ(printable("caf\xc3\xa9", utf8), "caf\xc3\xa9");
    EXPECT_EQ(printable("\xc2\x9b \xe2\x80\xa8", utf8), "\\u009b \\u2028");
    EXPECT_EQ(printable("\xff\xc0\x80\xed\xa0\x80\xc3", utf8),
              "\\xff\\xc0\\x80\\xed\\xa0\\x80\\xc3");
}

TEST(Text, ClipsAndWrapsByColumns) {
    EXPECT_EQ(report::clip_end("abcdefgh", 6), "abc...");
    EXPECT_EQ(report::clip_middle("abcdefghijklmnop", 12), "abc...klmnop");
    EXPECT_EQ(report::clip_end("\u65e5\u672c\u8a9e\u65e5", 6), "\u65e5...");
    EXPECT_EQ(report::wrap("A: ", "one two three abcdefghijkl", 13),
              "A: one two\n   three\n   abcdefghij\n   kl\n");
}

TEST(Text, GivesThreeDigits) {
    EXPECT_EQ(report::format_size(1023), "1023 B");
    EXPECT_EQ(report::format_size(-1536), "-1.50 KiB");
    EXPECT_EQ(report::format_size((1 << 20) - 1), "1.00 MiB");
    EXPECT_EQ(report::format_size(INT64_MIN), "-8.00 EiB");
    EXPECT_EQ(report::format_count(-123456), "-123,456");
    EXPECT_EQ(report::format_time(999'999, "i"), "1.00 M");
    EXPECT_EQ(report::format_time(90'000, "ms"), "90.0 s");
}

TEST(Text, DoesNotCallTheHighestSavedMappingsAPeak) {
    EXPECT_EQ(report::describe_when({.selector = "peak", .is_peak_of_kind = true, .processes = 2}),
              "their highest saved state in each of 2 processes, added up");
    EXPECT_EQ(report::describe_when({.selector = "peak", .processes = 2}),
              "'peak' in each of 2 processes, added up");
}

TEST(Readers, ReadEveryPrefixUpToItsLastWholeState) {
    for (const std::string name : fixture_names) {
        const std::string whole = fixture(name);
        const std::vector<std::int64_t> all = sizes(read(whole));
        ASSERT_GE(all.size(), 5U);
        bool was_readable = false;
        std::size_t states = 0;
        for (std::size_t size = 0; size < whole.size(); ++size) {
            try {
                const profile::Profile part = read(std::string_view(whole).substr(0, size));
                was_readable = true;
                ASSERT_TRUE(part.states.size() == states || part.states.size() == ++states);
                ASSERT_EQ(sizes(part), std::vector(all.data(), all.data() + states));
                ASSERT_TRUE(!part.has.final_state || !part.complete);
                ASSERT_NE(part.complete, !part.lacks.empty());
            } catch (const Error& error) {
                ASSERT_FALSE(was_readable) << name << " at " << size << ": " << error.what();
            }
        }
        EXPECT_EQ(states, all.size());
    }
}

TEST(Readers, NoticeAnyChangedByteOfAProfile) {
    std::string file = fixture("version1.hsp");
    for (std::size_t i = 0; i < file.size(); ++i) {
        const char original = std::exchange(file[i], static_cast<char>(file[i] ^ (1 << i % 8)));
        try {
            // A length's one check byte can match by chance, and then the file seems cut off.
            EXPECT_FALSE(read(file).complete) << i;
        } catch (const Error& error) {
            EXPECT_NE(std::string_view(error.what()).find("byte"), std::string_view::npos);
        }
        file[i] = original;
    }
}

TEST(Readers, SurviveSeededMutations) {
    std::mt19937 random(1);
    for (const std::string name : fixture_names) {
        const std::string original = fixture(name);
        std::size_t accepted = 0;
        for (int round = 0; round < 400; ++round) {
            std::string file = original;
            file[random() % file.size()] = static_cast<char>(random());
            if (file.starts_with(format::magic)) {
                fuzz::reseal(file);
            }
            if (const auto report = fuzz::report_of(file)) {
                ++accepted;
                ASSERT_TRUE(std::all_of(report->begin(), report->end(), [](char c) {
                    return c == '\n' || (c >= ' ' && c <= '~');
                }));
            }
        }
        EXPECT_GT(accepted, 40U);
        EXPECT_LT(accepted, 400U);
    }
}

std::string massif_file(std::string_view time_unit) {
    std::string text = fmt::format("desc: (none)\ncmd: ./sim\ntime_unit: {}\n", time_unit);
    for (int number = 0; number < 5; ++number) {
        text += fmt::format(
            "snapshot={}\ntime={}\nmem_heap_B=8\nmem_heap_extra_B=0\nmem_stacks_B=0\n{}", number,
            1000 * number,
            number % 2 == 0 ? "heap_tree=empty\n" : "heap_tree=detailed\nn0: 8 (heap)\n");
    }
    return text;
}

TEST(Selectors, DurationChoosesAmongTheTreesOfAMassifFileInMilliseconds) {
    const profile::Profile timed = read(massif_file("ms"));
    EXPECT_EQ(profile::select_state(timed, "0s"), 1U);
    EXPECT_EQ(profile::select_state(timed, "2999ms"), 1U);
    EXPECT_EQ(profile::select_state(timed, "3s"), 3U);
    EXPECT_EQ(profile::select_state(timed, "1h"), 3U);
    EXPECT_THROW(profile::select_state(read(massif_file("i")), "3s"), Error);
}

TEST(Follower, KeepsUpWithAppendsAndStartsOverAfterThinning) {
    const std::string whole = fixture("version1.hsp");
    const std::string path = testing::TempDir() + "follower-" + std::to_string(getpid());
    std::ofstream file(path, std::ios::binary);
    profile::Follower follower(path);
    for (const char byte : whole) {
        file.put(byte).flush();
        ASSERT_TRUE(follower.poll());
    }
    EXPECT_FALSE(follower.poll());
    EXPECT_EQ(sizes(follower.profile()), sizes(read(whole)));

    const std::size_t generation = follower.generation();
    file << whole.substr(format::header_bytes);
    file.seekp(0) << profile::as_text(
        format::encode_header({.revision = 99, .records_begin = whole.size()}));
    file.flush();
    EXPECT_TRUE(follower.poll());
    EXPECT_GT(follower.generation(), generation);
    EXPECT_EQ(sizes(follower.profile()), sizes(read(whole)));
    unlink(path.c_str());
}

TEST(RunInOrder, FinishesInOrderAndStopsAtTheFirstFailure) {
    std::vector<std::size_t> finished;
    const auto work = [&](std::size_t i) -> std::function<void()> {
        if (i >= 50) {
            throw Error(std::to_string(i));
        }
        return [&finished, i] { finished.push_back(i); };
    };
    try {
        analysis::run_in_order(100, work);
        FAIL();
    } catch (const Error& error) {
        EXPECT_STREQ(error.what(), "50");
    }
    EXPECT_EQ(finished.size(), 50U);
    EXPECT_TRUE(std::is_sorted(finished.begin(), finished.end()));
}

}  // namespace
}  // namespace heapscope
