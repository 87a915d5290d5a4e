#include "heapscope/inspect/objects/loaded_objects.h"

#include "heapscope/base/text.h"

namespace heapscope::inspect {
namespace {

constexpr std::string_view deleted_suffix = " (deleted)";

bool is_same_file(const MapsLine& one, const MapsLine& other) {
    return one.inode == other.inode && one.device == other.device && other.has('p');
}

/// A check that needs no file. Opening the program's data files must be avoided, because closing
/// one would drop the program's locks on it.
bool may_begin_object(std::span<const MapsLine> mappings) {
    constexpr std::size_t most_ahead = 16;
    const MapsLine& first = mappings.front();
    if (first.file_offset != 0 || !first.has('p') || !first.name.starts_with('/') ||
        base_name(first.name).starts_with("vgpreload_")) {
        return false;
    }
    const bool may_lack_code = is_shared_library(first.name);
    return std::ranges::any_of(mappings.first(std::min(mappings.size(), most_ahead)),
                               [&](const MapsLine& mapping) {
                                   return is_same_file(first, mapping) &&
                                          (mapping.has('x') || (may_lack_code && mapping.has('w')));
                               });
}

/// Sets the bias and the extent. Returns false unless the segments are mapped as a loader would
/// map them, which tells an object from a file that the program merely reads.
bool place(LoadedObject& object, std::span<const MapsLine> mappings) {
    const elf::Segment* lowest = object.find_segment(PT_LOAD);
    if (lowest == nullptr || lowest->p_offset >= host::page_bytes()) {
        return false;
    }
    const std::uintptr_t start = mappings.front().range.begin;
    object.bias = start + lowest->p_offset - lowest->p_vaddr;
    std::uintptr_t end = start;
    for (const elf::Segment& segment : object.segments) {
        if (segment.p_type != PT_LOAD || segment.p_memsz == 0) {
            continue;
        }
        const AddressRange range = object.range_of(segment);
        const MapsLine* mapping = item_at(mappings, range.begin);
        if (range.begin < end || range.empty() || mapping == nullptr ||
            item_at(mappings, range.end - 1) == nullptr) {
            return false;
        }
        end = range.end;
        // Some programs move their segments to huge pages, which belong to no file.
        if (segment.p_filesz != 0 && is_same_file(mappings.front(), *mapping) &&
            (mapping->file_offset + (range.begin - mapping->range.begin) != segment.p_offset ||
             ((segment.p_flags & PF_X) != 0 && !mapping->has('x')))) {
            return false;
        }
    }
    object.extent = AddressRange{start, end}.widened_to(host::page_bytes());
    return true;
}

bool covers_other_file(const LoadedObject& object, std::span<const MapsLine> mappings) {
    return std::ranges::any_of(mappings, [&](const MapsLine& mapping) {
        return object.extent.contains(mapping.range.begin) && !mapping.name.empty() &&
               !is_same_file(mappings.front(), mapping);
    });
}

Vector<elf::DynamicEntry> read_dynamic_section(const ElfImage& image, std::uint64_t offset,
                                               const elf::Segment& dynamic) {
    const std::uint64_t count = dynamic.p_filesz / sizeof(elf::DynamicEntry);
    return image.array_at<elf::DynamicEntry>(
        offset, static_cast<std::uint16_t>(std::min<std::uint64_t>(count, 4096)));
}

/// Whether the file is still the one that was loaded. A private mapping shows a file's new bytes
/// too, except in pages that the process has written, so this compares the dynamic section, which
/// the loader writes. Truncating the file, as `cp` does, discards even those pages, and with them
/// the bias that glibc has added.
bool is_unchanged(const LoadedObject& object, const ElfImage& file, bool has_glibc) {
    const elf::Segment* dynamic = object.find_segment(PT_DYNAMIC);
    if (dynamic == nullptr || (dynamic->p_flags & PF_W) == 0) {
        return true;
    }
    const auto stored = read_dynamic_section(file, dynamic->p_offset, *dynamic);
    const auto loaded =
        read_dynamic_section(ElfImage::of_memory(), object.range_of(*dynamic).begin, *dynamic);
    return std::ranges::equal(stored, loaded, [&](const auto& before, const auto& after) {
        const std::uintptr_t change = after.d_un.d_val - before.d_un.d_val;
        const bool must_change = has_glibc && before.d_tag == DT_SYMTAB;
        return before.d_tag == after.d_tag &&
               (change == object.bias || (change == 0 && !must_change) || before.d_tag == DT_DEBUG);
    });
}

/// A library's path is of use only if the same build has been installed there again.
std::string_view find_deleted_file(std::uintptr_t header, std::string_view path,
                                   std::string_view executable) {
    const ElfImage loaded(header);
    if (has_same_start(loaded, ElfImage(executable))) {
        return executable;
    }
    const TextBuffer id = loaded.build_id();
    return !id.empty() && ElfImage(path).build_id().view() == id.view() ? path : "";
}

bool is_glibc(const MapsLine& mapping) {
    const std::string_view name = base_name(mapping.name);
    return name.starts_with("libc.so.6") || name.starts_with("libc-2.");
}

}  // namespace

const elf::Segment* LoadedObject::find_segment(std::uint32_t type) const {
    const auto found = std::ranges::find(segments, type, &elf::Segment::p_type);
    return found != segments.end() ? &*found : nullptr;
}

const elf::Segment* LoadedObject::segment_at(std::uintptr_t address) const {
    const auto found = std::ranges::find_if(segments, [&](const elf::Segment& segment) {
        return segment.p_type == PT_LOAD && range_of(segment).contains(address);
    });
    return found != segments.end() ? &*found : nullptr;
}

std::uint64_t LoadedObject::offset_in(const ElfImage& image, std::uintptr_t address) const {
    const elf::Segment* segment = segment_at(address);
    if (segment == nullptr) {
        return INT64_MAX;
    }
    return image.is_file() ? segment->p_offset + (address - range_of(*segment).begin)
                           : address - extent.begin;
}

std::optional<std::uintptr_t> LoadedObject::dynamic_value(int tag) const {
    if (const elf::Segment* dynamic = find_segment(PT_DYNAMIC)) {
        for (const elf::DynamicEntry& entry :
             read_dynamic_section(ElfImage::of_memory(), range_of(*dynamic).begin, *dynamic)) {
            if (entry.d_tag == tag) {
                return entry.d_un.d_val;
            }
        }
    }
    return std::nullopt;
}

void LoadedObjects::read(std::span<const MapsLine> mappings, std::string_view executable) {
    objects_.clear();
    has_glibc_ = std::ranges::any_of(mappings, is_glibc);
    Vector<host::OwnRange> own;
    host::list_own_memory(own);
    for (std::span<const MapsLine> rest = mappings; !rest.empty(); rest = rest.subspan(1)) {
        const std::uintptr_t start = rest.front().range.begin;
        if (find(start) == nullptr && may_begin_object(rest) &&
            std::ranges::none_of(own, [=](auto& mine) { return mine.range.contains(start); })) {
            add_object(rest, executable);
        }
    }
}

void LoadedObjects::add_object(std::span<const MapsLine> mappings, std::string_view executable) {
    const MapsLine& first = mappings.front();
    LoadedObject object{.path = first.name, .file = first.name};
    if (first.name.ends_with(deleted_suffix)) {
        object.path.remove_suffix(deleted_suffix.size());
        object.file = find_deleted_file(first.range.begin, object.path, executable);
    }
    const ElfImage file(object.file);
    Vector<elf::Segment> segments = file.segments();
    object.segments = segments;
    if (!place(object, mappings) || !is_unchanged(object, file, has_glibc_)) {
        // The path may lead to another file, as after a `chroot`.
        object.file = {};
        object.is_overwritten = file.is_file();
        segments = ElfImage(first.range.begin).segments();
        object.segments = segments;
        if (!place(object, mappings) ||
            (object.is_overwritten && covers_other_file(object, mappings))) {
            add_overwritten_object(object, mappings);
            return;
        }
    }
    object.segments = keep(segments);
    objects_.push_back(object);
}

/// Its headers are lost, so the mappings stand in for its segments: code, then writable data.
void LoadedObjects::add_overwritten_object(LoadedObject object,
                                           std::span<const MapsLine> mappings) {
    const MapsLine& first = mappings.front();
    bool has_code = first.has('x');
    for (const MapsLine& mapping : mappings.subspan(1)) {
        // With large pages, the data of a small object is mapped from the file's first page too.
        const bool begins_another_copy = mapping.file_offset == 0 && !mapping.has('w');
        if (!is_same_file(first, mapping) || begins_another_copy) {
            return;
        }
        if (has_code && mapping.has('w')) {
            elf::Segment data{.p_type = PT_LOAD};
            data.p_flags = PF_R | PF_W;
            data.p_vaddr = mapping.range.begin;
            data.p_memsz = mapping.range.size();
            objects_.push_back({.path = object.path,
                                .extent = {first.range.begin, mapping.range.end},
                                .segments = keep({&data, 1}),
                                .is_overwritten = true});
            return;
        }
        has_code = has_code || mapping.has('x');
    }
}

const LoadedObject* LoadedObjects::find(std::uintptr_t address) const {
    return item_at(objects_, address, &LoadedObject::extent);
}

}  // namespace heapscope::inspect
