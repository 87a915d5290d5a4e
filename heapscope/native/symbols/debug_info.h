#pragma once

#include <elfutils/libdw.h>

#include <deque>
#include <optional>
#include <set>
#include <utility>

#include "heapscope/native/symbols/compressed_sections.h"
#include "heapscope/native/symbols/elf_file.h"
#include "heapscope/native/symbols/line_index.h"
#include "heapscope/native/symbols/node.h"
#include "heapscope/native/symbols/range_index.h"

namespace heapscope::native {

struct SourcePlace {
    std::string function;
    std::string file;
    std::uint32_t line = 0;
};

/// Why some of an object's lines or inlined functions are missing, and what to do.
struct DebugProblem {
    std::string_view code;
    std::string message;
};

bool covers(Dwarf_Die& die, std::uintptr_t address);
/// `file` is a number in the unit's table of lines.
SourcePlace place_of(Dwarf_Die& unit, Dwarf_Word file, Dwarf_Word line);

/// Lines, inlined calls and variables. A compilation unit is read when an address in it is first
/// asked for.
class DebugInfo {
public:
    /// `elf` must outlive it.
    DebugInfo(Elf* elf, std::string path);

    /// The innermost inlined function first. The last place is left for the caller to name.
    std::vector<SourcePlace> places_at(std::uintptr_t address);

    void visit_scopes(std::uintptr_t address, dwarf::ScopeVisitor& visitor);

    /// From `.debug_frame`, for code that has no unwind tables. The caller frees it. Null if there
    /// is none.
    Dwarf_Frame* frame_at(std::uintptr_t address) const;

    /// Returns the problems found since the last call. Each kind is reported once.
    std::vector<DebugProblem> take_problems() { return std::exchange(problems_, {}); }

private:
    struct CloseDwarf {
        void operator()(Dwarf* dwarf) const { dwarf_end(dwarf); }
    };

    struct Unit {
        Dwarf_Die die;
        std::optional<RangeIndex<Dwarf_Die>> functions;
        LineIndex lines;
        /// The fingerprint of the .dwo file that holds the functions, if the unit is split.
        Fingerprint split_print{nullptr};
    };

    /// Null if there is none.
    Unit* read_unit_at(std::uintptr_t address);
    void open_shared_part();
    void read_unit_lines(Unit& unit);
    void read_functions(Unit& unit);
    void report_missing_split_file(Unit& unit);
    void report_unreadable();
    void report(std::string_view code, std::string message);

    std::string path_;
    std::set<std::string_view> reported_;
    std::vector<DebugProblem> problems_;
    UnpackedSections unpacked_;
    // What `dwz` has moved out, to share it among objects.
    ElfFile shared_file_;
    std::unique_ptr<Dwarf, CloseDwarf> shared_;
    std::unique_ptr<Dwarf, CloseDwarf> dwarf_;
    const Elf_Data* line_section_ = nullptr;
    std::deque<Unit> units_;
    RangeIndex<Unit*> unit_index_;
    KnownSizes known_sizes_;
};

}  // namespace heapscope::native
