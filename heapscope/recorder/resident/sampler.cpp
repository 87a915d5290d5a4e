#include "heapscope/recorder/resident/sampler.h"

#include "heapscope/base/text.h"

namespace heapscope::recorder {
namespace {

using format::Gauge;

bool holds_only_zeros(std::uintptr_t page) {
    std::uint64_t bits = 0;
    const auto* words = reinterpret_cast<const volatile std::uint64_t*>(page);
    for (std::size_t i = 0; bits == 0 && i < host::page_bytes() / sizeof bits; ++i) {
        bits = words[i];
    }
    return bits == 0;
}

}  // namespace

void ResidentSampler::restart() {
    for (ProcFile* file : {&status_, &page_map.file}) {
        file->close();
        file->open();
    }
    gauges_ = {};
    last_use_ = {};
    last_us_ = last_cost_us_ = total_cost_us_ = 0;
    possible_peak_bytes_ = unmapped_bytes_ = 0;
}

std::optional<MemoryUse> ResidentSampler::memory_use() {
    MemoryUse use;
    status_.read_all(text_);
    for (std::string_view lines = text_.view(); !lines.empty();) {
        const std::string_view line = take_until(lines, '\n');
        for (const auto& [key, bytes] : {std::pair{"VmSize:", &use.mapped_bytes},
                                         {"VmRSS:", &use.resident_bytes},
                                         {"RssAnon:", &use.anonymous_bytes},
                                         {"VmHWM:", &use.peak_resident_bytes}}) {
            *bytes = size_after(key, line).value_or(*bytes);
        }
    }
    return use.resident_bytes != 0 ? std::optional(use) : std::nullopt;
}

bool ResidentSampler::has_moved() {
    const std::optional<MemoryUse> use = memory_use();
    const std::int64_t change = use ? use->resident_bytes - last_use_.resident_bytes : 0;
    // The kernel updates its counters in batches of 32 pages, so a smaller change may not be real.
    const auto jitter_bytes = static_cast<std::int64_t>(32 * host::page_bytes());
    return change > jitter_bytes || change < -jitter_bytes;
}

bool ResidentSampler::can_afford(Measure wanted, std::uint64_t wall_us) const {
    constexpr std::uint64_t first_steps_us = 200'000;
    const bool is_cheap = wall_us >= last_us_ + 200 * last_cost_us_;
    return is_cheap || wanted == Measure::everything ||
           (wanted == Measure::step && total_cost_us_ <= first_steps_us + wall_us / 10);
}

// Measuring whenever the size is well above its last peak keeps the bounds of the peak tight, and
// happens only a few times in a run.
bool ResidentSampler::is_far_higher(const MemoryUse& use) const {
    const std::int64_t before = last_use_.peak_resident_bytes;
    return use.resident_bytes > before + std::max<std::int64_t>(1 << 20, before / 16);
}

std::uint64_t ResidentSampler::measure(Measure wanted, std::uint64_t wall_us) {
    const bool is_affordable = can_afford(wanted, wall_us);
    if (wanted == Measure::nothing || (wanted != Measure::process && !is_affordable)) {
        return 0;
    }
    // The processor time is updated even without /proc, because a time that stood still would look
    // like an idle process.
    gauges_[Gauge::processor_us] = static_cast<std::int64_t>(host::processor_time_us());
    const std::uint64_t begin_us = host::monotonic_us();
    const std::optional<MemoryUse> use = memory_use();
    std::uint64_t flags = 0;
    if (use) {
        flags = format::state_flag::system;
        gauges_[Gauge::resident_bytes] = use->resident_bytes;
        gauges_[Gauge::mapped_bytes] = use->mapped_bytes;
        gauges_[Gauge::profiler_mapped_bytes] =
            static_cast<std::int64_t>(host::profiler_mapped_bytes());
    }
    if (is_affordable || (use && is_far_higher(*use) && can_afford(Measure::step, wall_us))) {
        flags |= use && measure_program(*use) ? format::state_flag::resident : 0;
        last_us_ = wall_us;
        last_cost_us_ = std::max<std::uint64_t>(host::monotonic_us() - begin_us, 1);
        total_cost_us_ += last_cost_us_;
    }
    return flags;
}

bool ResidentSampler::measure_program(const MemoryUse& use) {
    const std::int64_t earlier_share_bytes = share_.bytes;
    if (use != last_use_) {
        const std::optional<Share> share = measure_share();
        if (!share) {
            return false;
        }
        share_ = *share;
    }
    // The kernel's counters may lag behind its page tables.
    const std::int64_t bytes = std::max<std::int64_t>(use.resident_bytes - share_.bytes, 0);
    gauges_[Gauge::program_resident_bytes] = bytes;
    gauges_[Gauge::program_file_bytes] = std::clamp<std::int64_t>(
        use.resident_bytes - use.anonymous_bytes - share_.file_bytes, 0, bytes);
    raise_peak(use, earlier_share_bytes);
    last_use_ = use;
    return true;
}

std::optional<ResidentSampler::Share> ResidentSampler::measure_share() {
    const auto page_bytes = static_cast<std::int64_t>(host::page_bytes());
    Share share;
    host::list_own_memory(own_ranges_);
    for (const host::OwnRange& own : own_ranges_) {
        const auto add = [&](std::uintptr_t page, PageMap::Entry entry) {
            if (entry.is_present() &&
                (entry.is_exclusive() || !own.is_sparse || !holds_only_zeros(page))) {
                share.bytes += page_bytes;
                share.file_bytes += entry.is_file() ? page_bytes : 0;
            }
        };
        if (!page_map.for_each_page(own.range, add)) {
            return std::nullopt;
        }
    }
    return share;
}

// The kernel keeps the peak of the whole process. If that has risen since the last measurement, the
// program's part of it depends on the profiler's share at that moment, which is not known.
void ResidentSampler::raise_peak(const MemoryUse& use, std::int64_t earlier_share_bytes) {
    const std::uint64_t released = host::own_released_bytes();
    const auto gone =
        static_cast<std::int64_t>(released - std::exchange(released_bytes_, released));
    const std::int64_t now = gauges_[Gauge::program_resident_bytes];
    const std::int64_t fall = heap_fall_bytes_ + std::exchange(unmapped_bytes_, 0);
    std::int64_t& peak = gauges_[Gauge::resident_peak_bytes];
    peak = std::max(peak, now);
    if (const std::int64_t whole = use.peak_resident_bytes; whole > last_use_.peak_resident_bytes) {
        peak = std::max(peak, whole - share_.bytes - gone);
        // The profiler's share may have been smaller at the peak, and the program's larger. But the
        // program can have been larger only by what it has since freed or unmapped.
        const std::int64_t hidden = std::min(whole - earlier_share_bytes, now + fall);
        possible_peak_bytes_ = std::max({possible_peak_bytes_, whole - share_.bytes, hidden});
    }
    gauges_[Gauge::resident_peak_slack_bytes] =
        std::max<std::int64_t>(possible_peak_bytes_ - peak, 0);
}

}  // namespace heapscope::recorder
