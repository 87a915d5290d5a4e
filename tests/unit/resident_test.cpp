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

constexpr std::int64_t page = 4096;
constexpr std::uint64_t shared = std::uint64_t{1} << 63;
constexpr std::uint64_t exclusive = shared | std::uint64_t{1} << 56;

AddressRange pages(std::uintptr_t first, std::uintptr_t end) {
    return {first * page, end * page};
}

void set_status(int resident_pages, int peak_pages) {
    world.files["/proc/self/status"] = fmt::format(
        "Name:\tsim\nVmSize:\t 9000 kB\nVmHWM:\t {} kB\nVmRSS:\t {} kB\nRssAnon:\t 8 kB\n",
        4 * peak_pages, 4 * resident_pages);
}

TEST(ResidentSampler, BoundsAPeakBetweenTwoMeasurements) {
    world = {};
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

TEST(ResidentSampler, AllowsForAPeakThatTheProfilersGrowthHides) {
    world = {};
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

TEST(ResidentSampler, TellsOnlyWhatItCanRead) {
    world = {};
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

TEST(Mappings, ALateUnmapSparesWhatAnotherThreadHasMapped) {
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

TEST(Inspection, GivesEachPageToOnePart) {
    world = {};
    world.files["/proc/thread-self/smaps"] =
        "1000-3000 r-xp 00000000 fe:00 12   /opt/a program\nRss: 8 kB\n"
        "a000-14000 rw-p 00000000 00:00 0   [heap]\nRss: 16 kB\nSwap: 4 kB\n"
        "14000-28000 rw-p 00000000 00:00 0 \nRss: 40 kB\nVmFlags: rd wr\n"
        "28000-32000 ---p 00000000 00:00 0 \nRss: 0 kB\n";
    set_pages(1, 3, shared);
    set_pages(10, 14, exclusive);
    set_pages(20, 30, exclusive);
    // These were only read.
    set_pages(30, 35, shared);
    world.own_memory = {{pages(20, 23)}};

    inspect::MadeUpProgram program;
    program.blocks = {{{10 * page + 8, 10 * page + 256}, program.site_at(1)},
                      {{10 * page + 1032, 10 * page + 1792}, program.site_at(2)}};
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
                                       {Total::pinned, 3072},
                                       {Total::releasable, 3 * page}}) {
        EXPECT_EQ(found.totals[total], bytes) << index_of(total);
    }
    ASSERT_EQ(found.sites.size(), 3U);
    EXPECT_EQ(found.sites[0].use[SiteUse::pinned_bytes], 768);
    EXPECT_EQ(found.sites[1].use[SiteUse::pinned_bytes], 3 * 768);
    EXPECT_EQ(found.sites[2].use[SiteUse::resident_bytes], 5 * page);
}

}  // namespace
}  // namespace heapscope::recorder
