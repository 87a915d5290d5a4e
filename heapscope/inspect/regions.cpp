#include "heapscope/inspect/regions.h"

#include "heapscope/base/text.h"
#include "heapscope/recorder/proc_file.h"

namespace heapscope::inspect {
namespace {

Region::Kind kind_of(std::string_view name) {
    if (name.empty() || name.starts_with("[anon:")) {
        return Region::Kind::anonymous;
    }
    if (name == "[stack]") {
        return Region::Kind::main_stack;
    }
    return name == "[heap]" ? Region::Kind::program_break : Region::Kind::file;
}

bool names_device(std::string_view name) {
    return name.starts_with("anon_inode:") ||
           (name.starts_with("/dev/") && !name.starts_with("/dev/zero") &&
            !name.starts_with("/dev/shm/") && !name.starts_with("/dev/hugepages/"));
}

bool names_anonymous_shared(std::string_view name) {
    return name.starts_with("/dev/zero") || name.starts_with("/SYSV") ||
           name.starts_with("/memfd:") || name.starts_with("[anon_shmem:");
}

Region region_of(const MapsLine& heading) {
    return {.range = heading.range,
            .kind = kind_of(heading.name),
            .is_accessible = !heading.permissions.starts_with("---"),
            .is_readable = heading.has('r'),
            .is_writable = heading.has('w'),
            .is_shared = heading.has('s'),
            .is_anonymous_shared = names_anonymous_shared(heading.name),
            .is_device = names_device(heading.name)};
}

void add_detail(std::string_view line, Region& region) {
    const auto size = [&](std::string_view key) {
        return recorder::size_after(key, line).value_or(0);
    };
    region.resident_bytes += size("Rss:");
    region.swapped_bytes += size("Swap:");
    region.anonymous_bytes += size("Anonymous:") + size("Swap:");
    region.huge_bytes += size("Private_Hugetlb:") + size("Shared_Hugetlb:");
    region.has_protection_key |= size("ProtectionKey:") != 0;
    if (consume(line, "VmFlags:")) {
        const auto has = [&](auto... flags) {
            return ((line.find(flags) != std::string_view::npos) || ...);
        };
        region.may_be_written = has(" mw");
        region.grows_down = has(" gd");
        region.is_device |= has(" io", " pf", " mm");
        region.has_fault_handler = has(" um", " uw", " ui");
    }
}

void add_line(std::string_view line, AddressSpace& space) {
    if (const std::optional<MapsLine> heading = parse_maps_line(line)) {
        add_mapping(region_of(*heading), space.regions);
    } else if (!space.regions.empty()) {
        add_detail(line, space.regions.back());
    }
}

}  // namespace

AddressSpace read_address_space() {
    AddressSpace space;
    space.maps = read_maps(space.maps_text);
    TextBuffer text;
    // `/proc/self/smaps` is empty once the main thread has ended.
    recorder::ProcFile smaps("/proc/thread-self/smaps");
    // The first reading only sizes the buffer. If it grew during the second, the text would list
    // its old mappings, which `list_own_memory` no longer reports as the profiler's.
    smaps.read_all(text);
    text << Spaces{text.view().size() / 8};
    smaps.read_all(text);
    smaps.close();
    host::list_own_memory(space.own_ranges);
    for (std::string_view lines = text.view(); !lines.empty();) {
        add_line(take_until(lines, '\n'), space);
    }
    return space;
}

}  // namespace heapscope::inspect
