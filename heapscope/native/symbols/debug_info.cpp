#include "heapscope/native/symbols/debug_info.h"

#include <dwarf.h>
#include <elfutils/libdwelf.h>

#include <cstdlib>

#include "heapscope/base/text.h"

namespace heapscope::native {
namespace {

Dwarf_Word number_of(Dwarf_Die& die, unsigned name) {
    Dwarf_Attribute attribute;
    Dwarf_Word number = 0;
    dwarf_formudata(dwarf_attr(&die, name, &attribute), &number);
    return number;
}

template <typename Visit>
void for_each_range(Dwarf_Die& die, Visit visit) {
    Dwarf_Addr base = 0;
    Dwarf_Addr begin = 0;
    Dwarf_Addr end = 0;
    std::ptrdiff_t next = dwarf_ranges(&die, 0, &base, &begin, &end);
    // Before DWARF 5, two zeros end a list. GCC also writes them for an empty range at the very
    // start of a unit's code, and then the list goes on.
    Dwarf_Half version = 0;
    if (next == 0 && base != 0 && dwarf_hasattr(&die, DW_AT_ranges) != 0 &&
        dwarf_cu_info(die.cu, &version, nullptr, nullptr, nullptr, nullptr, nullptr, nullptr) ==
            0 &&
        version < 5) {
        const Dwarf_Word rest = number_of(die, DW_AT_ranges) + 2 * sizeof(Dwarf_Addr);
        next = dwarf_ranges(&die, static_cast<std::ptrdiff_t>(rest), &base, &begin, &end);
    }
    for (; next > 0; next = dwarf_ranges(&die, next, &base, &begin, &end)) {
        visit(begin, end);
    }
}

template <typename Value>
void add_ranges(Dwarf_Die& die, Value value, RangeIndex<Value>& index) {
    for_each_range(die, [&](Dwarf_Addr begin, Dwarf_Addr end) { index.add(begin, end, value); });
}

/// Whether an inlined call leads to the description of its function.
bool has_origin(Dwarf_Die& call) {
    Dwarf_Attribute attribute;
    Dwarf_Die origin;
    return dwarf_formref_die(dwarf_attr(&call, DW_AT_abstract_origin, &attribute), &origin) !=
               nullptr &&
           dwarf_tag(&origin) == DW_TAG_subprogram;
}

/// Functions lie in namespaces, modules, classes and other functions.
RangeIndex<Dwarf_Die> index_functions(Dwarf_Die unit) {
    RangeIndex<Dwarf_Die> index;
    for (std::vector<Dwarf_Die> parents{unit}; !parents.empty();) {
        Dwarf_Die die = parents.back();
        parents.pop_back();
        for (int end = dwarf_child(&die, &die); end == 0; end = dwarf_siblingof(&die, &die)) {
            const int tag = dwarf_tag(&die);
            if (tag == DW_TAG_subprogram) {
                add_ranges(die, die, index);
            }
            if (tag != DW_TAG_inlined_subroutine && dwarf_haschildren(&die) > 0 &&
                (tag != DW_TAG_subprogram || dwarf_hasattr(&die, DW_AT_declaration) == 0)) {
                parents.push_back(die);
            }
        }
    }
    index.sort();
    return index;
}

/// The outermost first.
std::vector<Dwarf_Die> inlined_calls(Dwarf_Die die, std::uintptr_t address) {
    std::vector<Dwarf_Die> calls;
    for (int end = dwarf_child(&die, &die); end == 0;) {
        if (!covers(die, address)) {
            end = dwarf_siblingof(&die, &die);
            continue;
        }
        if (dwarf_tag(&die) == DW_TAG_inlined_subroutine) {
            calls.push_back(die);
        }
        end = dwarf_child(&die, &die);
    }
    return calls;
}

std::string full_path(Dwarf_Die& unit, const char* file) {
    Dwarf_Attribute attribute;
    const char* folder = dwarf_formstring(dwarf_attr(&unit, DW_AT_comp_dir, &attribute));
    const std::string path = file != nullptr ? file : "";
    const std::string prefix = folder != nullptr ? std::string(folder) + '/' : "";
    return path.empty() || path.starts_with('/') || path.starts_with(prefix) ? path : prefix + path;
}

}  // namespace

bool covers(Dwarf_Die& die, std::uintptr_t address) {
    bool is_inside = false;
    for_each_range(die, [&](Dwarf_Addr begin, Dwarf_Addr end) {
        is_inside = is_inside || (begin <= address && address < end);
    });
    return is_inside;
}

SourcePlace place_of(Dwarf_Die& unit, Dwarf_Word file, Dwarf_Word line) {
    Dwarf_Files* files = nullptr;
    dwarf_getsrcfiles(&unit, &files, nullptr);
    return {{},
            full_path(unit, dwarf_filesrc(files, file, nullptr, nullptr)),
            static_cast<std::uint32_t>(line)};
}

// The units are indexed by their own ranges, because Clang leaves out .debug_aranges.
DebugInfo::DebugInfo(Elf* elf, std::string path) : path_(std::move(path)) {
    if (!has_debug_sections(elf)) {
        return;
    }
    unpacked_.unpack(elf);
    if (unpacked_.has_failed()) {
        report("names-compressed",
               "the debug information of " + path_ +
                   " is compressed in a way that this heapscope cannot read, so its lines and "
                   "inlined functions are missing. Link it with -gz=zlib, or run `objcopy "
                   "--decompress-debug-sections` on it.");
        return;
    }
    dwarf_.reset(dwarf_begin_elf(elf, DWARF_C_READ, nullptr));
    if (!dwarf_) {
        report_unreadable();
        return;
    }
    for (const Section& section : sections_of(elf)) {
        if (section.name == ".debug_line" || section.name == ".zdebug_line") {
            line_section_ = elf_getdata(section.handle, nullptr);
        }
    }
    open_shared_part();
    Dwarf_Die die;
    Dwarf_CU* unit = nullptr;
    int end = 0;
    while ((end = dwarf_get_units(dwarf_.get(), unit, &unit, nullptr, nullptr, &die, nullptr)) ==
           0) {
        add_ranges(die, &units_.emplace_back(Unit{die}), unit_index_);
    }
    if (end < 0) {
        report_unreadable();
    }
    unit_index_.sort();
}

/// libdw would find this file too, but would keep its descriptor open among the program's.
void DebugInfo::open_shared_part() {
    const char* name = nullptr;
    const void* id = nullptr;
    const ssize_t length = dwelf_dwarf_gnu_debugaltlink(dwarf_.get(), &name, &id);
    if (length <= 0) {
        return;
    }
    shared_file_ =
        open_by_build_id({static_cast<const char*>(id), static_cast<std::size_t>(length)},
                         std::string(name[0] == '/' ? "" : folder_of(path_)) + name);
    if (shared_file_) {
        unpacked_.unpack(shared_file_.get());
        shared_.reset(dwarf_begin_elf(shared_file_.get(), DWARF_C_READ, nullptr));
        dwarf_setalt(dwarf_.get(), shared_.get());
    }
    if (!shared_) {
        report("names-shared-debug-file",
               "dwz has moved part of the debug information of " + path_ + " to " + name +
                   ", which cannot be read, so names of inlined functions and files are missing. "
                   "Install that file.");
    }
}

void DebugInfo::read_unit_lines(Unit& unit) {
    Dwarf_Files* files = nullptr;
    std::optional<LineIndex> lines =
        read_lines(line_section_, number_of(unit.die, DW_AT_stmt_list));
    if (dwarf_getsrcfiles(&unit.die, &files, nullptr) == 0 && lines) {
        unit.lines = std::move(*lines);
    } else {
        report_unreadable();
    }
}

/// With -gsplit-dwarf the object keeps the lines, and a .dwo file has the functions.
void DebugInfo::read_functions(Unit& unit) {
    std::uint8_t type = 0;
    Dwarf_Die split{};
    dwarf_cu_info(unit.die.cu, nullptr, &type, nullptr, &split, nullptr, nullptr, nullptr);
    if (type != DW_UT_skeleton) {
        unit.functions = index_functions(unit.die);
    } else if (split.addr != nullptr) {
        unit.split_print = Fingerprint(dwarf_getelf(dwarf_cu_getdwarf(split.cu)));
        unit.functions = index_functions(split);
    } else {
        report_missing_split_file(unit);
    }
}

void DebugInfo::report_missing_split_file(Unit& unit) {
    // Clang's -fsplit-dwarf-inlining leaves the inlined calls in the object.
    unit.functions = index_functions(unit.die);
    unit.split_print = Fingerprint();
    if (dwarf_haschildren(&unit.die) > 0) {
        return;
    }
    Dwarf_Attribute attribute;
    const unsigned name =
        dwarf_hasattr(&unit.die, DW_AT_dwo_name) != 0 ? DW_AT_dwo_name : DW_AT_GNU_dwo_name;
    const std::string file =
        full_path(unit.die, dwarf_formstring(dwarf_attr(&unit.die, name, &attribute)));
    report(
        "names-split-dwarf",
        path_ + " was built with -gsplit-dwarf, but " + file +
            " cannot be found or read, or is of another build. So inlined functions are missing, "
            "and their lines are shown under their callers' names. Keep the .dwo files where the "
            "compiler wrote them and leave out -ffile-prefix-map, or build without -gsplit-dwarf.");
}

void DebugInfo::report_unreadable() {
    report("names-unreadable", "the debug information of " + path_ + " cannot be read (" +
                                   dwarf_errmsg(-1) +
                                   "), so lines and inlined functions are missing. Build it again, "
                                   "with -gdwarf-4 if its compiler is newer than libdw.");
}

void DebugInfo::report(std::string_view code, std::string message) {
    if (reported_.insert(code).second) {
        problems_.push_back({code, std::move(message)});
    }
}

Dwarf_Frame* DebugInfo::frame_at(std::uintptr_t address) const {
    Dwarf_Frame* frame = nullptr;
    if (dwarf_cfi_addrframe(dwarf_getcfi(dwarf_.get()), address, &frame) != 0) {
        return nullptr;
    }
    // The rules of a discarded function begin near address 0, and may reach into other code.
    Dwarf_Addr start = 0;
    dwarf_frame_info(frame, &start, nullptr, nullptr);
    if (unit_index_.find(start) == nullptr) {
        std::free(std::exchange(frame, nullptr));
    }
    return frame;
}

DebugInfo::Unit* DebugInfo::read_unit_at(std::uintptr_t address) {
    const auto* found = unit_index_.find(address);
    if (found == nullptr) {
        return nullptr;
    }
    Unit& unit = *found->value;
    if (!unit.functions) {
        read_unit_lines(unit);
        read_functions(unit);
    } else if (!unit.split_print.holds()) {
        report_missing_split_file(unit);
    }
    return &unit;
}

void DebugInfo::visit_scopes(std::uintptr_t address, dwarf::ScopeVisitor& visitor) {
    const Unit* unit = read_unit_at(address);
    if (const auto* function = unit != nullptr ? unit->functions->find(address) : nullptr) {
        dwarf::visit_scopes(Node(function->value, known_sizes_), address, visitor);
    }
}

std::vector<SourcePlace> DebugInfo::places_at(std::uintptr_t address) {
    Unit* found = read_unit_at(address);
    if (found == nullptr) {
        return {SourcePlace{}};
    }
    Unit& unit = *found;
    const auto* row = unit.lines.find(address);
    std::vector<SourcePlace> places{
        row != nullptr ? place_of(unit.die, row->value.file, row->value.line) : SourcePlace{}};
    if (const auto* function = unit.functions->find(address)) {
        std::vector<Dwarf_Die> calls = inlined_calls(function->value, address);
        for (auto call = calls.rbegin(); call != calls.rend(); ++call) {
            const char* name = dwarf_diename(&*call);
            if (name == nullptr && reported_.empty() && !has_origin(*call)) {
                report("names-unreadable",
                       "the debug information of " + path_ +
                           " lacks the names of inlined functions. GCC writes such when -flto is "
                           "combined with -gsplit-dwarf: leave out one of them.");
            }
            places.back().function = name != nullptr ? name : "";
            places.push_back(place_of(unit.die, number_of(*call, DW_AT_call_file),
                                      number_of(*call, DW_AT_call_line)));
        }
    }
    return places;
}

}  // namespace heapscope::native
