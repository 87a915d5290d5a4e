#include "heapscope/tool/debug_info/inlined_calls.h"

namespace heapscope::tool::debug_info {
namespace {

/// Only the first entry for a function, its declaration, need have the name. Some functions have
/// none. Gives nothing if an entry cannot be found.
std::optional<TextBuffer> function_name(EntryPosition at) {
    constexpr int most_references = 16;
    for (int i = 0; i < most_references && at.unit != nullptr; ++i) {
        const Unit& unit = *at.unit;
        const Entry entry = unit.entry_at(at.position);
        const Value name = entry[Attribute::name];
        at = unit.follow(entry[Attribute::origin]);
        if (name || at.unit == nullptr) {
            TextBuffer text =
                unit.text(name ? name : entry[Attribute::linkage_name], unit.file->info);
            const bool is_missing = text.empty() && (name || entry[Attribute::origin]);
            return is_missing ? std::nullopt : std::optional(std::move(text));
        }
    }
    return std::nullopt;
}

}  // namespace

NameId InlinedCalls::name_of(const Unit& unit, const Entry& call) {
    const EntryPosition origin = unit.follow(call[Attribute::origin]);
    const bool is_shared = origin.unit == nullptr || origin.unit->file != unit.file;
    NameId& known = names_[2 * origin.position + (is_shared ? 1 : 0)];
    if (known == NameId::empty) {
        const std::optional<TextBuffer> name = function_name(origin);
        // GCC describes some calls that have no code without saying what they call.
        lacks_names_ = lacks_names_ || (!name && call[Attribute::origin]);
        known = map_.add_name(name ? name->view() : "");
    }
    return known;
}

bool InlinedCalls::add(const Unit& unit, LineTable& lines) {
    const Abbreviations& abbreviations = unit.file->abbreviations;
    const Abbreviations::Table table = unit.abbreviations();
    Cursor cursor(unit.file->info, unit.first_entry);
    Vector<Range> ranges;
    // For each entry whose children are being read, whether it is in a function that was linked in.
    Vector<bool> parents;
    bool is_intact = true;
    while (cursor.position() < unit.end && !cursor.failed()) {
        const Abbreviation abbreviation = abbreviations.read_code(cursor, table);
        bool is_linked = !parents.empty() && parents.back();
        if (abbreviation.tag == Tag::null) {
            parents.shrink_to(parents.empty() ? 0 : parents.size() - 1);
        } else if (abbreviation.tag == Tag::subprogram && abbreviation.has_children) {
            const Entry function = abbreviations.read_entry(cursor, abbreviation, unit.encoding);
            is_intact = read_ranges(unit, function, ranges) && is_intact;
            is_linked = !ranges.empty() && map_.is_code(ranges[0].begin);
        } else if (abbreviation.tag == Tag::inlined_subroutine && is_linked) {
            const Entry call = abbreviations.read_entry(cursor, abbreviation, unit.encoding);
            is_intact = read_ranges(unit, call, ranges) && is_intact;
            const NameId name = name_of(unit, call);
            const Value file = call[Attribute::call_file];
            for (const Range range : ranges) {
                map_.add_inlined_call(range, name, file ? lines.file(file.number) : FileId::unknown,
                                      call[Attribute::call_line].number, parents.size());
            }
        } else {
            abbreviations.skip_entry(cursor, abbreviation, unit.encoding);
        }
        if (abbreviation.has_children) {
            parents.push_back(is_linked);
        }
    }
    return is_intact && !cursor.failed();
}

}  // namespace heapscope::tool::debug_info
