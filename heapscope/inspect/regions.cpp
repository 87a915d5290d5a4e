#include "heapscope/inspect/regions.h"

#include "heapscope/base/text.h"
#include "heapscope/recorder/proc_file.h"

namespace heapscope::inspect {
namespace {

std::optional<std::uintptr_t> parse_address(std::string_view text) {
    std::uintptr_t value = 0;
    // `std::from_chars` would make the preloaded library export a table of the C++ runtime's.
    for (const char c : text) {
        const std::size_t digit = std::string_view("0123456789abcdef").find(c);
        if (digit == std::string_view::npos) {
            return std::nullopt;
        }
        value = value * 16 + digit;
    }
    return text.empty() ? std::nullopt : std::optional(value);
}

Region::Kind kind_of(std::string_view name) {
    if (name.empty() || name.starts_with("[anon:")) {
        return Region::Kind::anonymous;
    }
    if (name == "[stack]") {
        return Region::Kind::main_stack;
    }
    return name == "[heap]" ? Region::Kind::program_break : Region::Kind::file;
}

/// `BEGIN-END PERMISSIONS OFFSET DEVICE INODE NAME`
std::optional<Region> parse_heading(std::string_view line) {
    const std::optional<std::uintptr_t> begin = parse_address(take_until(line, '-'));
    const std::optional<std::uintptr_t> end = parse_address(take_until(line, ' '));
    if (!begin || !end) {
        return std::nullopt;
    }
    const std::string_view permissions = take_until(line, ' ');
    for (int field = 0; field < 3; ++field) {
        take_until(line, ' ');
    }
    return Region{.range = {*begin, *end},
                  .kind = kind_of(without_first(line, line.find_first_not_of(' '))),
                  .is_accessible = !permissions.starts_with("---"),
                  .is_code = permissions.find('x') != std::string_view::npos};
}

void add_line(std::string_view line, Vector<Region>& regions) {
    if (const std::optional<Region> region = parse_heading(line)) {
        // A region that is merged with its neighbour during the reading comes twice.
        while (!regions.empty() && regions.back().range.end > region->range.begin) {
            regions.shrink_to(regions.size() - 1);
        }
        regions.push_back(*region);
    } else if (!regions.empty()) {
        Region& last = regions.back();
        last.resident_bytes = recorder::size_after("Rss:", line).value_or(last.resident_bytes);
        last.swapped_bytes = recorder::size_after("Swap:", line).value_or(last.swapped_bytes);
        if (line.starts_with("VmFlags:")) {
            last.is_unreserved = line.find(" nr") != std::string_view::npos;
        }
    }
}

}  // namespace

Vector<Region> read_regions() {
    Vector<Region> regions;
    TextBuffer text;
    // That of the process is empty once the main thread has ended.
    recorder::ProcFile smaps("/proc/thread-self/smaps");
    smaps.read_all(text);
    smaps.close();
    for (std::string_view lines = text.view(); !lines.empty();) {
        add_line(take_until(lines, '\n'), regions);
    }
    return regions;
}

}  // namespace heapscope::inspect
