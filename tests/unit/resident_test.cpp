// The sampler and the inspection, on a process whose /proc is made up.
#include <fmt/format.h>
#include <gtest/gtest.h>

#include "tests/unit/made_up_program.h"

namespace heapscope::recorder {
namespace {

using format::Gauge;
using format::SiteUse;
using host::world;
using inspect::set_pages;
using Total = format::InspectionTotal;

constexpr std::uint64_t shared = std::uint64_t{1} << 63;
constexpr std::uint64_t exclusive = shared | std::uint64_t{1} << 56;

/// The parameter is the size of the system's pages in KiB.
class ResidentWithPages : public testing::TestWithParam<std::int64_t> {
protected:
    ResidentWithPages() {
        world = {};
        world.page_bytes = page;
    }

    AddressRange pages(std::uintptr_t first, std::uintptr_t end) const {
        return {first * page, end * page};
    }

    static void set_status(int resident_pages, int peak_pages) {
        world.files["/proc/self/status"] = fmt::format(
            "Name:\tsim\nVmSize:\t 9000 kB\nVmHWM:\t {} kB\nVmRSS:\t {} kB\nRssAnon:\t 8 kB\n",
            GetParam() * peak_pages, GetParam() * resident_pages);
    }

    static void add_region(AddressRange range, std::string_view rest_of_heading, int resident_pages,
                           int swapped_pages = 0) {
        world.files["/proc/thread-self/smaps"] += fmt::format(
            "{:x}-{:x} {}\nRss: {} kB\nSwap: {} kB\nVmFlags: rd\n", range.begin, range.end,
            rest_of_heading, GetParam() * resident_pages, GetParam() * swapped_pages);
    }

    const std::int64_t page = GetParam() << 10;
};

INSTANTIATE_TEST_SUITE_P(KiB, ResidentWithPages, testing::Values(4, 16, 64),
                         testing::PrintToStringParamName());

TEST_P(ResidentWithPages, SamplerBoundsAPeakBetweenTwoMeasurements) {
    world.own_memory = {{pages(0, 50)}};
    set_pages(0, 10, exclusive);
    set_status(30, 30);
    ResidentSampler sampler;
    sampler.measure(Measure::everything, 0);
    EXPECT_EQ(sampler.gauges()[Gauge::program_resident_bytes], 20 * page);

    world.released_bytes = 7 * page;
    set_status(25, 200);
    sampler.measure(Measure::everything, 0);
    EXPECT_EQ(sampler.gauges()[Gauge::program_resident_bytes], 15 * page);
    EXPECT_EQ(sampler.gauges()[Gauge::resident_peak_bytes], 183 * page);
    EXPECT_EQ(sampler.gauges()[Gauge::resident_peak_slack_bytes], 7 * page);
}

TEST_P(ResidentWithPages, SamplerAllowsForAPeakThatTheProfilersGrowthHides) {
    world.own_memory = {{pages(0, 50)}};
    set_pages(0, 10, exclusive);
    set_status(30, 30);
    ResidentSampler sampler;
    sampler.measure(Measure::everything, 0);
    set_pages(10, 50, exclusive);
    set_status(70, 70);
    sampler.note_fall(0, 15 * page);
    sampler.measure(Measure::everything, 0);
    EXPECT_EQ(sampler.gauges()[Gauge::resident_peak_bytes], 20 * page);
    EXPECT_EQ(sampler.gauges()[Gauge::resident_peak_slack_bytes], 15 * page);
}

TEST_P(ResidentWithPages, SamplerTellsOnlyWhatItCanRead) {
    world.own_memory = {{pages(0, 50)}};
    ResidentSampler sampler;
    EXPECT_EQ(sampler.measure(Measure::everything, 0), 0U);
    set_status(30, 30);
    EXPECT_EQ(sampler.measure(Measure::everything, 0), format::state_flag::system);
}

TEST(StepCounter, TellsNumberedStepsFromRepeatedNames) {
    StepCounter steps;
    for (std::uint64_t step = 0; step < 12; ++step) {
        EXPECT_EQ(steps.next(fmt::format("t{}", step)), step);
        EXPECT_EQ(steps.next("phase1"), step);
        EXPECT_EQ(steps.next(""), step);
    }
}

TEST_P(ResidentWithPages, ALateUnmapSparesWhatAnotherThreadHasMapped) {
    Mappings mappings;
    mappings.map(pages(0, 4), {.mapper = {SiteId{1}}});
    const std::uint64_t version = mappings.version();
    mappings.map(pages(1, 2), {.mapper = {SiteId{2}}});
    mappings.unmap(pages(0, 4), version);
    Vector<MappingChange> changes;
    mappings.move_changes_to(changes);
    ASSERT_EQ(changes.size(), 2U);
    EXPECT_EQ(changes[0].counters[format::Counter::live_bytes], 0);
    EXPECT_EQ(changes[0].counters[format::Counter::live_blocks], 0);
    EXPECT_EQ(changes[1].counters[format::Counter::live_bytes], page);
}

TEST_P(ResidentWithPages, InspectionGivesEachPageToOnePart) {
    add_region(pages(1, 3), "r-xp 00000000 fe:00 12   /opt/a program", 2);
    add_region(pages(10, 20), "rw-p 00000000 00:00 0   [heap]", 4, 1);
    add_region(pages(20, 40), "rw-p 00000000 00:00 0 ", 10);
    add_region(pages(40, 50), "---p 00000000 00:00 0 ", 0);
    set_pages(1, 3, shared);
    set_pages(10, 14, exclusive);
    set_pages(20, 30, exclusive);
    // These were only read.
    set_pages(30, 35, shared);
    world.own_memory = {{pages(20, 23)}};

    inspect::MadeUpProgram program;
    const std::uintptr_t heap = pages(10, 20).begin;
    program.blocks = {{{heap + 8, heap + 256}, program.site_at(1)},
                      {{heap + 1032, heap + 1792}, program.site_at(2)}};
    const std::int64_t pinned = page - 1024;
    world.mappings->map(pages(25, 35),
                        {.mapper = {program.site_at(3, format::site_flag::mapping)}});

    const profile::Inspection found = program.inspect().inspections.at(0);
    for (const auto& [total, bytes] : {std::pair{Total::resident, 16 * page},
                                       {Total::swapped, page},
                                       {Total::reserved, 10 * page},
                                       {Total::heap, 248 + 760},
                                       {Total::allocator, 4 * page - 248 - 760},
                                       {Total::mappings, 5 * page},
                                       {Total::files, 2 * page},
                                       {Total::profiler, 3 * page},
                                       {Total::other, 2 * page},
                                       {Total::overhead, 16},
                                       {Total::pinned, pinned},
                                       {Total::releasable, 3 * page}}) {
        EXPECT_EQ(found.totals[total], bytes) << index_of(total);
    }
    ASSERT_EQ(found.sites.size(), 3U);
    EXPECT_EQ(found.sites[0].use[SiteUse::pinned_bytes], pinned / 4);
    EXPECT_EQ(found.sites[1].use[SiteUse::pinned_bytes], pinned / 4 * 3);
    EXPECT_EQ(found.sites[2].use[SiteUse::resident_bytes], 5 * page);
}

}  // namespace
}  // namespace heapscope::recorder
