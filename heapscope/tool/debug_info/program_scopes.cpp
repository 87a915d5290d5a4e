#include "heapscope/tool/debug_info/program_scopes.h"

#include "heapscope/dwarf/c_library.h"
#include "heapscope/tool/debug_info/node.h"
#include "heapscope/tool/debug_info/objects.h"
#include "heapscope/tool/debug_info/section_copies.h"
#include "heapscope/tool/debug_info/split_file.h"

namespace heapscope::tool::debug_info {

class ProgramScopes::OpenObject {
public:
    OpenObject(const DebugInfo* object, SourceMap& map, DwarfOrigin& origin)
        : key(object),
          map_(map),
          known_sizes_(origin.known_sizes),
          image_(origin.file.path_if_same()),
          shared_image_(origin.shared_file.path_if_same()),
          sections_(image_.image()),
          shared_sections_(shared_image_.image()),
          shared_file_(shared_sections_, nullptr),
          file_(sections_, &shared_file_),
          old_lists_(sections_.debug_section("loc")),
          new_lists_(sections_.debug_section("loclists")) {
        for (const Unit& unit : file_.units()) {
            if (unit.may_have_code()) {
                add(unit, unit.code_attributes(), unit.first_entry, units_);
            }
        }
    }

    void visit_at(std::uint64_t address, dwarf::ScopeVisitor& visitor) {
        const Code* code = find(units_, address);
        if (code == nullptr) {
            return;
        }
        const Unit& unit = *file_.unit_at(code->position);
        const bool is_new = unit.encoding.version >= 5;
        const auto visit_function = [&](const Unit& holder, Tree tree) {
            if (const Code* function = find(functions_of(holder, unit.start), address)) {
                dwarf::visit_scopes(Node(tree, {&holder, function->position}), address, visitor);
            }
            return true;
        };
        if (!unit.split_file) {
            visit_function(unit, {map_, known_sizes_, is_new ? new_lists_ : old_lists_});
            return;
        }
        use_split_unit(
            VG_(DebugInfo_get_filename)(key), unit, [&](const Unit& split, const ElfFile& elf) {
                const Section lists = elf.debug_section(is_new ? "loclists.dwo" : "loc.dwo");
                return visit_function(split, {map_, known_sizes_, lists, &unit});
            });
    }

    const DebugInfo* const key;

private:
    /// One of the ranges of the entry at `position`.
    struct Code {
        Range range;
        std::uint64_t position;
    };
    struct Slice {
        std::size_t first;
        std::size_t count;
    };

    /// Returns the first match, because a linker keeps the first of several copies of a function.
    static const Code* find(std::span<const Code> codes, std::uint64_t address) {
        const auto found = std::ranges::find_if(
            codes, [&](const Code& code) { return code.range.contains(address); });
        return found != codes.end() ? &*found : nullptr;
    }

    void add(const Unit& unit, const Entry& entry, std::uint64_t position, Vector<Code>& codes) {
        read_ranges(unit, entry, ranges_);
        for (const Range range : ranges_) {
            if (map_.is_code(range.begin)) {
                codes.push_back({range, position});
            }
        }
    }

    /// `number` tells the object's units apart, also those in split files.
    std::span<const Code> functions_of(const Unit& unit, std::uint64_t number) {
        if (const Slice* known = by_unit_.find(number)) {
            return functions_.slice(known->first, known->count);
        }
        const std::size_t first = functions_.size();
        const Abbreviations& abbreviations = unit.file->abbreviations;
        const Abbreviations::Table table = unit.abbreviations();
        Cursor cursor(unit.file->info, unit.first_entry);
        while (cursor.position() < unit.end && !cursor.failed()) {
            const std::uint64_t position = cursor.position();
            const Abbreviation abbreviation = abbreviations.read_code(cursor, table);
            if (abbreviation.tag == Tag::subprogram) {
                add(unit, abbreviations.read_entry(cursor, abbreviation, unit.encoding), position,
                    functions_);
            } else {
                abbreviations.skip_entry(cursor, abbreviation, unit.encoding);
            }
        }
        by_unit_[number] = {first, functions_.size() - first};
        return functions_.slice(first, functions_.size() - first);
    }

    SourceMap& map_;
    KnownSizes& known_sizes_;
    OpenImage image_;
    OpenImage shared_image_;
    CheckedSections sections_;
    CheckedSections shared_sections_;
    DwarfFile shared_file_;
    DwarfFile file_;
    Section old_lists_;
    Section new_lists_;
    Vector<Code> units_;
    Vector<Code> functions_;
    WordMap<Slice> by_unit_;
    Vector<Range> ranges_;
};

ProgramScopes::~ProgramScopes() {
    for (OpenObject* object : objects_) {
        object->~OpenObject();
        VG_(free)(object);
    }
}

void ProgramScopes::visit_at(std::uintptr_t code, dwarf::ScopeVisitor& visitor) {
    DebugInfo* key = VG_(find_DebugInfo)(VG_(current_DiEpoch)(), code);
    if (key == nullptr || dwarf::is_c_library(VG_(DebugInfo_get_filename)(key))) {
        return;
    }
    OpenObject** found =
        std::ranges::find(objects_, key, [](const OpenObject* object) { return object->key; });
    if (found == objects_.end()) {
        const auto [map, origin] = dwarf_of(key);
        if (map == nullptr) {
            return;
        }
        found = &objects_.push_back(new (VG_(malloc)("heapscope.scopes", sizeof(OpenObject)))
                                        OpenObject(key, *map, *origin));
    }
    (*found)->visit_at(code - static_cast<Addr>(VG_(DebugInfo_get_text_bias)(key)), visitor);
}

}  // namespace heapscope::tool::debug_info
