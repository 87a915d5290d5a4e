#pragma once

#include <elfutils/libdw.h>

#include <deque>
#include <optional>

#include "heapscope/native/symbols/elf_file.h"
#include "heapscope/native/symbols/range_index.h"

namespace heapscope::native {

struct SourcePlace {
    std::string function;
    std::string file;
    std::uint32_t line = 0;
};

/// Lines and inlined calls. A compilation unit is read when an address in it is first asked for.
class DebugInfo {
public:
    /// `elf` must outlive it.
    DebugInfo(Elf* elf, const std::string& path);

    /// The innermost inlined function first. The last place is left for the caller to name.
    std::vector<SourcePlace> places_at(std::uintptr_t address);

private:
    struct CloseDwarf {
        void operator()(Dwarf* dwarf) const { dwarf_end(dwarf); }
    };

    struct Unit {
        Dwarf_Die die;
        std::optional<RangeIndex<Dwarf_Die>> functions;
    };

    void open_shared_part(const std::string& path);

    // What `dwz` has moved out, to share it among objects.
    ElfFile shared_file_;
    std::unique_ptr<Dwarf, CloseDwarf> shared_;
    std::unique_ptr<Dwarf, CloseDwarf> dwarf_;
    std::deque<Unit> units_;
    RangeIndex<Unit*> unit_index_;
};

}  // namespace heapscope::native
