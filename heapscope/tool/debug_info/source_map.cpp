#include "heapscope/tool/debug_info/source_map.h"

namespace heapscope::tool::debug_info {
namespace {

std::uint32_t line_or_unknown(std::uint64_t line) {
    return line <= INT32_MAX ? static_cast<std::uint32_t>(line) : 0;
}

}  // namespace

SourceMap::SourceMap(const DebugInfo* object, const ElfFile& elf)
    : text_in_program_(VG_(DebugInfo_get_text_avma)(object)) {
    text_.begin = text_in_program_ - static_cast<Addr>(VG_(DebugInfo_get_text_bias)(object));
    text_.end =
        text_.begin + std::min<std::uint64_t>(VG_(DebugInfo_get_text_size)(object), UINT32_MAX);
    code_.append(elf.code());
    add_name("");
    add_file("", "???");
}

Interval SourceMap::in_text(Range range) const {
    const std::uint64_t begin = std::max(range.begin, text_.begin);
    const std::uint64_t end = std::min(range.end, text_.end);
    const bool is_cut = begin != range.begin || end != range.end;
    if (begin >= end || (is_cut && !(is_code(range.begin) && is_code(range.end - 1)))) {
        return {};
    }
    return {static_cast<std::uint32_t>(begin - text_.begin),
            static_cast<std::uint32_t>(end - begin)};
}

NameId SourceMap::add_name(std::string_view name) {
    const std::uint64_t hash = hash_of_text(name);
    if (const auto known =
            name_index_.find(hash, [&](std::uint32_t at) { return &names_[at] == name; })) {
        return NameId{*known};
    }
    const std::uint32_t at = names_.count();
    name_index_.insert(hash, at);
    names_.append(name);
    names_.push_back('\0');
    return NameId{at};
}

FileId SourceMap::add_file(std::string_view folder, std::string_view name) {
    files_.push_back({add_name(folder), add_name(name)});
    return FileId{files_.count() - 1};
}

void SourceMap::begin_unit(std::uint64_t position) {
    units_.push_back({position, {lines_.count()}, {calls_.count()}});
}

void SourceMap::add_line(Range range, FileId file, std::uint64_t line) {
    const Line added{in_text(range), file, line_or_unknown(line)};
    if (added.code.bytes == 0) {
        return;
    }
    Slice& slice = units_.back().lines;
    const auto ends_before = [&](Interval code) {
        return code.begin + code.bytes == added.code.begin;
    };
    if (slice.count == 0 || !ends_before(runs_.back().code)) {
        runs_.push_back({added.code, units_.count() - 1});
    } else {
        runs_.back().code.bytes += added.code.bytes;
        if (Line& last = lines_.back(); last.file == file && last.number == added.number) {
            last.code.bytes += added.code.bytes;
            return;
        }
    }
    lines_.push_back(added);
    ++slice.count;
}

void SourceMap::add_inlined_call(Range range, NameId function, FileId file, std::uint64_t line,
                                 std::size_t depth) {
    if (const Interval code = in_text(range); code.bytes != 0) {
        calls_.push_back(
            {code, function, file, line_or_unknown(line), static_cast<std::uint32_t>(depth)});
        ++units_.back().calls.count;
    }
}

template <typename Item, typename Visit>
void SourceMap::search(Vector<Item>& items, Slice& slice, std::uint32_t offset, Visit visit) {
    const std::span<Item> part(items.data() + slice.first, slice.count);
    if (slice.longest == 0) {
        slice.longest = sort_by_code(part);
    }
    visit_covering(part, slice.longest, offset, visit);
}

SourceMap::UnitTables* SourceMap::unit_at(std::uint32_t offset) {
    if (all_runs_.count != runs_.count()) {
        all_runs_ = {0, runs_.count()};
    }
    UnitTables* first = nullptr;
    search(runs_, all_runs_, offset, [&](const Run& run) {
        if (first == nullptr || units_[run.unit].position < first->position) {
            first = &units_[run.unit];
        }
    });
    return first;
}

Location SourceMap::location(FileId file, std::uint32_t line) const {
    const File& names = files_[index_of(file)];
    return {nullptr, text_of(names.folder), text_of(names.name), line};
}

Vector<Location> SourceMap::locations_at(std::uint32_t offset) {
    Vector<Location> locations;
    UnitTables* unit = unit_at(offset);
    if (unit == nullptr) {
        return locations;
    }
    search(lines_, unit->lines, offset, [&](const Line& line) {
        if (locations.empty()) {
            locations.push_back(location(line.file, line.number));
        }
    });
    Vector<Call> calls;
    search(calls_, unit->calls, offset, [&](const Call& call) {
        // Functions that the linker has folded into one each bring their own calls.
        if (std::ranges::find(calls, call.depth, &Call::depth) == calls.end()) {
            calls.push_back(call);
        }
    });
    std::ranges::sort(calls, std::ranges::greater{}, &Call::depth);
    for (const Call& call : calls) {
        locations.back().inlined_function = text_of(call.function);
        locations.push_back(location(call.file, call.line));
    }
    return locations;
}

}  // namespace heapscope::tool::debug_info
