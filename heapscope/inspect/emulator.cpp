#include "heapscope/inspect/emulator.h"

#include "heapscope/base/range_map.h"

namespace heapscope::inspect {

void set_emulator_apart(AddressSpace& space, std::uintptr_t program_break) {
    using Kind = Region::Kind;
    const std::span<const MapsLine> maps = space.maps;
    const auto is_hidden_stack = [&](const Region& region) {
        return region.kind == Kind::main_stack && item_at(maps, region.range.end - 1) == nullptr;
    };
    if (maps.empty() || std::ranges::none_of(space.regions, is_hidden_stack)) {
        return;
    }
    const auto* stack = std::ranges::find(space.maps, "[stack]", &MapsLine::name);
    RangeMap<bool> hidden;
    for (Region& region : space.regions) {
        hidden.insert(region.range, true);
        if (region.kind != Kind::file) {
            const bool is_stack =
                stack != space.maps.end() && region.range.contains(stack->range.begin);
            region.kind = is_stack                                   ? Kind::main_stack
                          : region.range.contains(program_break - 1) ? Kind::program_break
                                                                     : Kind::anonymous;
        }
    }
    for (const MapsLine& line : maps) {
        hidden.erase(line.range);
    }
    hidden.for_each([&](const auto& entry) { space.own_ranges.push_back({entry.range}); });
}

}  // namespace heapscope::inspect
