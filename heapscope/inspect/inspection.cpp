#include "heapscope/inspect/inspection.h"

#include "heapscope/inspect/arena_heaps.h"
#include "heapscope/inspect/emulator.h"
#include "heapscope/inspect/holders/scan.h"
#include "heapscope/inspect/site_tally.h"

namespace heapscope::inspect {
namespace {

using format::SiteUse;
using Total = format::InspectionTotal;

std::int64_t overlap(AddressRange one, AddressRange other) {
    return static_cast<std::int64_t>(one.within(other).size());
}

class Inspection {
public:
    Inspection(const Views& program, recorder::Recorder& recorder)
        : program_(program), recorder_(recorder) {}

    /// False if `/proc` does not tell which pages are resident.
    bool read_pages();
    void mark_known_ranges();
    void add_blocks();
    void add_mappings();
    void keep_arena_tops();
    void add_up_pages();
    void share_pinned_bytes();
    /// Returns the reason if the scan cannot be done, or else nothing.
    std::string_view scan_for_pointers(RestingThreads& resting);
    recorder::InspectionResult finish(std::string_view problem);

private:
    PageUse usual_use(const Region& region) const;
    void add_free_bytes(PageUse use, std::int64_t bytes);
    AddressRange footprint_of(const LiveBlock& block) const {
        return allocator_.footprint != nullptr ? allocator_.footprint(block.range) : block.range;
    }

    const Views& program_;
    const Process& process_ = program_.process;
    recorder::Recorder& recorder_;
    recorder::ResidentSampler& sampler_ = recorder_.sampler();
    const std::uint64_t begin_us_ = host::monotonic_us();
    const std::int64_t page_bytes_ = static_cast<std::int64_t>(host::page_bytes());
    const Allocator allocator_ = process_.allocator();
    const bool is_attached_ = recorder_.program().is_attached;
    /// Blocks from before an attach would pass for free memory.
    const bool explains_allocator_ = allocator_.footprint != nullptr && !is_attached_;
    AddressSpace space_;
    /// Empty unless the allocator is glibc's.
    Vector<AddressRange> arena_heaps_;
    ResidentPages pages_;
    SiteTally sites_{process_, recorder_};
    PointerScan scan_;
    format::InspectionTotals totals_;
    /// The size of the allocator's free pages that `malloc_trim` would not release.
    std::int64_t untrimmable_bytes_ = 0;
};

PageUse Inspection::usual_use(const Region& region) const {
    if (region.kind == Region::Kind::file) {
        return PageUse::file;
    }
    if (region.kind == Region::Kind::main_stack) {
        return process_.main_stack().empty() ? PageUse::stack : PageUse::profiler;
    }
    return allocator_.is_glibc && region.kind == Region::Kind::program_break ? PageUse::trimmable
                                                                             : PageUse::other;
}

bool Inspection::read_pages() {
    space_ = read_address_space();
    set_emulator_apart(space_, allocator_.program_break);
    for (const Region& region : space_.regions) {
        const std::optional<std::int64_t> unplaced =
            pages_.add(region, usual_use(region), sampler_.page_map);
        if (!unplaced) {
            return false;
        }
        add_free_bytes(usual_use(region), *unplaced);
        totals_[Total::resident] += region.resident_bytes;
        totals_[Total::swapped] += region.swapped_bytes;
        if (!region.is_accessible && region.kind != Region::Kind::file) {
            totals_[Total::reserved] += static_cast<std::int64_t>(region.range.size());
        }
    }
    return !space_.regions.empty();
}

void Inspection::mark_known_ranges() {
    if (allocator_.is_glibc) {
        arena_heaps_ = find_arena_heaps(space_.regions, sampler_.page_map);
    }
    for (const AddressRange heap : arena_heaps_) {
        pages_.set_use(heap, PageUse::trimmable);
    }
    recorder::LockedMappings()->table().for_each([&](const auto& entry) {
        if (entry.value.kind == recorder::MappingKind::allocator) {
            pages_.set_use(entry.range, PageUse::allocator);
        }
    });
    for (const AddressRange range : process_.allocator_ranges()) {
        pages_.set_use(range, PageUse::allocator);
    }
    pages_.set_use(process_.main_stack(), PageUse::stack);
    for (const host::OwnRange& own : space_.own_ranges) {
        pages_.set_use(own.range, PageUse::profiler);
    }
}

void Inspection::add_blocks() {
    for_each_block(process_, sampler_.page_map, [&](const LiveBlock& block) {
        const AddressRange footprint = footprint_of(block);
        std::int64_t resident = 0;
        pages_.for_each_in(footprint, [&](Page& page, AddressRange addresses) {
            // Blocks that a program declares for its own allocator may overlap.
            const std::int64_t taken =
                std::min(overlap(footprint, addresses), page_bytes_ - page.used_bytes);
            page.used_bytes = static_cast<std::uint32_t>(page.used_bytes + taken) & 0xffffffU;
            resident += std::min(taken, overlap(block.range, addresses));
            if (page.use != PageUse::trimmable && page.use != PageUse::allocator) {
                page.use = PageUse::lone_block;
            }
        });
        format::SiteUses& use = sites_.of(block);
        use[SiteUse::bytes] += static_cast<std::int64_t>(block.range.size());
        ++use[SiteUse::blocks];
        use[SiteUse::resident_bytes] += resident;
        totals_[Total::heap] += resident;
    });
}

void Inspection::add_mappings() {
    if (!recorder_.options().mappings) {
        return;
    }
    recorder::LockedMappings()->table().for_each([&](const auto& entry) {
        const recorder::Mapping& mapping = entry.value;
        if (!mapping.belongs_to_program()) {
            return;
        }
        std::int64_t resident = 0;
        pages_.for_each_in(entry.range, [&](Page& page, AddressRange addresses) {
            // The program may have unmapped this by a raw system call, so the page may now belong
            // to something else.
            if (page.used_bytes == 0 && page.use != PageUse::file &&
                page.use != PageUse::profiler) {
                page.use = mapping.kind == recorder::MappingKind::stack ? PageUse::stack
                                                                        : PageUse::mapping;
                resident += overlap(entry.range, addresses);
            }
        });
        if (mapping.is_accessible) {
            format::SiteUses& use = sites_.of(mapping);
            use[SiteUse::bytes] += static_cast<std::int64_t>(entry.range.size());
            ++use[SiteUse::blocks];
            use[SiteUse::resident_bytes] += resident;
        }
    });
}

// `malloc_trim` does not release the top chunk of a secondary arena. That chunk is in the arena's
// last heap, which is the one that is not nearly full.
void Inspection::keep_arena_tops() {
    constexpr std::uintptr_t nearly_full = arena_heap_bytes - (1 << 20);
    for (AddressRange top : arena_heaps_) {
        if (top.size() > nearly_full) {
            continue;
        }
        pages_.for_each_in(top, [&](const Page& page, AddressRange addresses) {
            top.begin = page.used_bytes != 0 ? addresses.end : top.begin;
        });
        pages_.for_each_in(top, [](Page& page, AddressRange /*addresses*/) {
            page.use = page.use == PageUse::trimmable ? PageUse::allocator : page.use;
        });
    }
}

/// Adds pages that hold no blocks to the total of their use.
void Inspection::add_free_bytes(PageUse use, std::int64_t bytes) {
    constexpr std::array<Total, index_of(PageUse::count)> parts{
        Total::other,    Total::other,     Total::files,     Total::mappings, Total::stacks,
        Total::profiler, Total::allocator, Total::allocator, Total::allocator};
    totals_[parts[index_of(use)]] += bytes;
    totals_[Total::releasable] += use == PageUse::trimmable ? bytes : 0;
    untrimmable_bytes_ += use == PageUse::allocator ? bytes : 0;
}

void Inspection::add_up_pages() {
    pages_.for_each([&](const Page& page) {
        if (page.used_bytes != 0) {
            const std::int64_t pinned =
                page.use == PageUse::lone_block ? 0 : page_bytes_ - page.used_bytes;
            totals_[Total::allocator] += page_bytes_;
            totals_[Total::pinned] += pinned;
            totals_[Total::overhead] += page_bytes_ - pinned;
        } else if (page.use != PageUse::absent) {
            add_free_bytes(page.use, page_bytes_);
        }
    });
    totals_[Total::allocator] -= totals_[Total::heap];
    totals_[Total::overhead] -= totals_[Total::heap];
    totals_[Total::releasable] +=
        std::min(untrimmable_bytes_, static_cast<std::int64_t>(allocator_.releasable_bytes));
    if (!explains_allocator_) {
        totals_[Total::overhead] = totals_[Total::pinned] = totals_[Total::releasable] = 0;
    }
    if (is_attached_) {
        totals_[Total::other] += std::exchange(totals_[Total::allocator], 0);
    }
}

void Inspection::share_pinned_bytes() {
    if (totals_[Total::pinned] == 0) {
        return;
    }
    // Each page's free bytes are divided among its blocks by size. The rounding error is carried
    // over to the next block, so that the shares add up.
    constexpr unsigned fraction_bits = 16;
    std::int64_t share = 0;
    for_each_block(process_, sampler_.page_map, [&](const LiveBlock& block) {
        const AddressRange footprint = footprint_of(block);
        pages_.for_each_in(footprint, [&](const Page& page, AddressRange addresses) {
            const std::int64_t used = page.used_bytes;
            if (page.use != PageUse::lone_block && used != 0 && used < page_bytes_) {
                share += ((page_bytes_ - used) << fraction_bits) *
                         std::min(overlap(footprint, addresses), used) / used;
            }
        });
        if (const std::int64_t whole = share >> fraction_bits; whole != 0) {
            sites_.of(block)[SiteUse::pinned_bytes] += whole;
            share -= whole << fraction_bits;
        }
    });
}

std::string_view Inspection::scan_for_pointers(RestingThreads& resting) {
    // The main thread's variables come before the others'.
    std::ranges::sort(resting.threads, {},
                      [main = host::process_id()](const RestingThread& thread) {
                          return thread.system_id == main ? 0 : thread.system_id;
                      });
    program_.objects.begin_scan(space_.maps);
    return scan_.run({program_, allocator_, space_.regions, space_.own_ranges, arena_heaps_,
                      resting.threads, is_attached_},
                     resting.may_wake, recorder_);
}

recorder::InspectionResult Inspection::finish(std::string_view problem) {
    CallFinder calls(space_.maps, pages_, recorder_.identity().origin == recorder::Origin::fork);
    Vector<recorder::InspectedSite> sites = sites_.finish(calls);
    recorder::Holders holders =
        problem.empty() ? scan_.summarize(sites_) : recorder::Holders{problem};
    totals_[Total::duration_us] = static_cast<std::int64_t>(host::monotonic_us() - begin_us_);
    const std::uint64_t flags =
        explains_allocator_ ? format::inspection_flag::explains_allocator : 0;
    return {{.flags = flags, .allocator = allocator_.name, .totals = totals_},
            std::move(sites),
            std::move(holders)};
}

/// Returns false if `may_give_up` is set and a thread ran during the scan. It has then written
/// nothing.
bool try_inspection(const Views& program, recorder::Recorder& recorder, bool may_give_up) {
    Inspection inspection(program, recorder);
    RestingThreads resting = program.threads.bring_to_rest();
    if (!inspection.read_pages()) {
        program.threads.let_go();
        recorder.refuse_inspection(
            "it cannot read /proc/self/smaps and /proc/self/pagemap, which tell what is resident");
        return true;
    }
    inspection.mark_known_ranges();
    inspection.add_blocks();
    inspection.add_mappings();
    inspection.keep_arena_tops();
    inspection.add_up_pages();
    inspection.share_pinned_bytes();
    const std::string_view problem =
        resting.problem.empty() ? inspection.scan_for_pointers(resting) : resting.problem;
    const std::string_view disturbance = program.threads.let_go();
    if (may_give_up && !disturbance.empty()) {
        return false;
    }
    recorder.write_inspection(inspection.finish(disturbance.empty() ? problem : disturbance));
    return true;
}

}  // namespace

void run_inspection(const Views& program, recorder::Recorder& recorder) {
    if (!recorder.outputs().profile.is_open()) {
        recorder.refuse_inspection("it has no profile to put the result in");
        return;
    }
    if (recorder.options().pages_as_heap) {
        recorder.refuse_inspection("--pages-as-heap=yes hides its blocks");
        return;
    }
    if (constexpr std::size_t least_bytes = std::size_t{64} << 20;
        !host::has_room_for(least_bytes)) {
        recorder.refuse_inspection("too little memory or address space is left; see `ulimit -v`");
        return;
    }
    // A second attempt may succeed, because a host tries harder to stop a thread that has disturbed
    // a scan.
    if (!try_inspection(program, recorder, true)) {
        try_inspection(program, recorder, false);
    }
}

}  // namespace heapscope::inspect
