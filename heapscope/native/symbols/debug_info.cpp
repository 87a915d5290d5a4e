#include "heapscope/native/symbols/debug_info.h"

#include <dwarf.h>
#include <elfutils/libdwelf.h>

#include "heapscope/base/text.h"

namespace heapscope::native {
namespace {

template <typename Value>
void add_ranges(Dwarf_Die& die, Value value, RangeIndex<Value>& index) {
    Dwarf_Addr base = 0;
    Dwarf_Addr begin = 0;
    Dwarf_Addr end = 0;
    for (std::ptrdiff_t next = 0; (next = dwarf_ranges(&die, next, &base, &begin, &end)) > 0;) {
        index.add(begin, end, value);
    }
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
        if (dwarf_haspc(&die, address) <= 0) {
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

Dwarf_Word number_of(Dwarf_Die& die, unsigned name) {
    Dwarf_Attribute attribute;
    Dwarf_Word number = 0;
    dwarf_formudata(dwarf_attr(&die, name, &attribute), &number);
    return number;
}

SourcePlace place_of_code(Dwarf_Die& unit, std::uintptr_t address) {
    Dwarf_Line* row = dwarf_getsrc_die(&unit, address);
    int line = 0;
    dwarf_lineno(row, &line);
    return {{},
            full_path(unit, dwarf_linesrc(row, nullptr, nullptr)),
            static_cast<std::uint32_t>(line)};
}

SourcePlace place_of_call(Dwarf_Die& unit, Dwarf_Die& call) {
    Dwarf_Files* files = nullptr;
    dwarf_getsrcfiles(&unit, &files, nullptr);
    const char* file = dwarf_filesrc(files, number_of(call, DW_AT_call_file), nullptr, nullptr);
    return {
        {}, full_path(unit, file), static_cast<std::uint32_t>(number_of(call, DW_AT_call_line))};
}

}  // namespace

// Not by .debug_aranges, which Clang leaves out.
DebugInfo::DebugInfo(Elf* elf, const std::string& path)
    : dwarf_(dwarf_begin_elf(elf, DWARF_C_READ, nullptr)) {
    if (!dwarf_) {
        return;
    }
    open_shared_part(path);
    Dwarf_Die die;
    for (Dwarf_CU* unit = nullptr;
         dwarf_get_units(dwarf_.get(), unit, &unit, nullptr, nullptr, &die, nullptr) == 0;) {
        add_ranges(die, &units_.emplace_back(Unit{die}), unit_index_);
    }
    unit_index_.sort();
}

/// libdw would find it too, but keep a descriptor among the program's.
void DebugInfo::open_shared_part(const std::string& path) {
    const char* name = nullptr;
    const void* id = nullptr;
    const ssize_t length = dwelf_dwarf_gnu_debugaltlink(dwarf_.get(), &name, &id);
    if (length <= 0) {
        return;
    }
    shared_file_ =
        open_by_build_id({static_cast<const char*>(id), static_cast<std::size_t>(length)},
                         std::string(name[0] == '/' ? "" : folder_of(path)) + name);
    if (shared_file_) {
        shared_.reset(dwarf_begin_elf(shared_file_.get(), DWARF_C_READ, nullptr));
        dwarf_setalt(dwarf_.get(), shared_.get());
    }
}

std::vector<SourcePlace> DebugInfo::places_at(std::uintptr_t address) {
    const auto* found = unit_index_.find(address);
    if (found == nullptr) {
        return {SourcePlace{}};
    }
    Unit& unit = *found->value;
    if (!unit.functions) {
        unit.functions = index_functions(unit.die);
    }
    std::vector<SourcePlace> places{place_of_code(unit.die, address)};
    if (const auto* function = unit.functions->find(address)) {
        std::vector<Dwarf_Die> calls = inlined_calls(function->value, address);
        for (auto call = calls.rbegin(); call != calls.rend(); ++call) {
            const char* name = dwarf_diename(&*call);
            places.back().function = name != nullptr ? name : "";
            places.push_back(place_of_call(unit.die, *call));
        }
    }
    return places;
}

}  // namespace heapscope::native
