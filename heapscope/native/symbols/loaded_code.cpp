#include "heapscope/native/symbols/loaded_code.h"

#include <unistd.h>

#include <cstring>

#include "heapscope/native/system.h"

namespace heapscope::native {
namespace {

constexpr std::string_view deleted_suffix = " (deleted)";

std::vector<CodeMapping> executable_mappings() {
    std::vector<CodeMapping> found;
    std::uint64_t header_inode = 0;
    std::uintptr_t header = 0;
    for (const Mapping& mapping : read_mappings()) {
        if (mapping.file_offset == 0 && (mapping.inode != 0 || mapping.path == "[vdso]")) {
            header_inode = mapping.inode;
            header = mapping.range.begin;
        }
        if (mapping.has('x')) {
            const bool has_header = mapping.inode == header_inode && !mapping.path.empty();
            found.push_back({mapping, has_header ? header : 0});
        }
    }
    return found;
}

bool is_same_code(const CodeMapping& known, const CodeMapping& now) {
    return known.range.begin == now.range.begin && known.inode == now.inode &&
           known.file_offset == now.file_offset && now.path.starts_with(known.path);
}

/// A program that has been rebuilt or upgraded since it started can still be read.
std::string readable_path(const std::string& path) {
    std::array<char, 4096> program{};
    const char* link = "/proc/thread-self/exe";
    return path.ends_with(deleted_suffix) &&
                   readlink(link, program.data(), program.size() - 1) > 0 && path == program.data()
               ? link
               : path;
}

}  // namespace

LoadedCode::LoadedCode(CodeMapping mapping) : mapping_(std::move(mapping)) {
    static std::uint64_t count = 0;
    serial_ = ++count;
    if (mapping_.header != 0 && mapping_.path.starts_with('/')) {
        elf_ = open_elf(readable_path(mapping_.path));
        elf_print_ = Fingerprint(elf_.get());
    }
}

void LoadedCode::reopen_if_overwritten() {
    if (!elf_print_.holds()) {
        file_.reset();
        *this = LoadedCode(mapping_);
    } else if (!debug_print_.holds()) {
        file_.reset();
        symbols_.reset();
        debug_file_.reset();
        debug_print_ = Fingerprint();
        has_sought_debug_file_ = false;
    }
}

void LoadedCode::read_segments() {
    ReadablePages readable;
    const auto* header = reinterpret_cast<const ElfW(Ehdr)*>(mapping_.header);
    if (!readable.contains(mapping_.header) || std::memcmp(header, ELFMAG, SELFMAG) != 0) {
        return;
    }
    const std::uintptr_t first = mapping_.header + header->e_phoff;
    if (!readable.contains(first) ||
        !readable.contains(first + header->e_phnum * sizeof(ElfW(Phdr)) - 1)) {
        return;
    }
    const std::span segments(reinterpret_cast<const ElfW(Phdr)*>(first), header->e_phnum);
    const auto own = std::ranges::find_if(segments, [&](const ElfW(Phdr) & segment) {
        return segment.p_type == PT_LOAD && (segment.p_flags & PF_X) != 0 &&
               mapping_.file_offset < segment.p_offset + segment.p_filesz;
    });
    if (own == segments.end()) {
        return;
    }
    const std::uintptr_t bias =
        mapping_.range.begin - mapping_.file_offset + own->p_offset - own->p_vaddr;
    // A second mapping of some code, as V8 makes, does not have the rest of its object round it.
    const auto lowest = std::ranges::find(segments, PT_LOAD, &ElfW(Phdr)::p_type);
    const std::uintptr_t start = bias + lowest->p_vaddr - lowest->p_offset;
    if (readable.contains(start) &&
        std::memcmp(reinterpret_cast<const void*>(start), header, sizeof *header) == 0) {
        bias_ = bias;
        segments_.assign(segments.begin(), segments.end());
    }
}

dl_phdr_info LoadedCode::layout() {
    if (!std::exchange(has_read_segments_, true)) {
        read_segments();
    }
    return {.dlpi_addr = bias_,
            .dlpi_name = mapping_.path.c_str(),
            .dlpi_phdr = segments_.data(),
            .dlpi_phnum = static_cast<ElfW(Half)>(segments_.size())};
}

ObjectFile& LoadedCode::file() {
    const ElfFiles elves = files();
    if (!file_) {
        file_ = std::make_unique<ObjectFile>(elves, symbols(), mapping_.path);
    }
    return *file_;
}

ElfFiles LoadedCode::files() {
    open_debug_file();
    return layout().dlpi_phnum != 0 ? ElfFiles{elf_.get(), debug_file_.get()} : ElfFiles{};
}

const SymbolTable& LoadedCode::symbols() {
    const ElfFiles elves = files();
    if (!symbols_) {
        symbols_ = std::make_unique<SymbolTable>(elves);
    }
    return *symbols_;
}

std::uint64_t LoadedCode::serial() {
    reopen_if_overwritten();
    return serial_;
}

void LoadedCode::open_debug_file() {
    reopen_if_overwritten();
    if (elf_ && !std::exchange(has_sought_debug_file_, true) && !has_debug_sections(elf_.get())) {
        debug_file_ = native::open_debug_file(elf_.get(), mapping_.path);
        debug_print_ = Fingerprint(debug_file_.get());
    }
}

void CodeMap::open_debug_files() {
    for (auto& [end, code] : by_end_) {
        code.open_debug_file();
    }
}

void CodeMap::forget_debug_info() {
    for (auto& [end, code] : by_end_) {
        code.forget_debug_info();
    }
}

LoadedCode* CodeMap::find(std::uintptr_t address) {
    if (find_known(address) == nullptr) {
        refresh();
    }
    return find_known(address);
}

LoadedCode* CodeMap::find_known(std::uintptr_t address) {
    const auto found = by_end_.upper_bound(address);
    return found != by_end_.end() && found->second.mapping().range.begin <= address ? &found->second
                                                                                    : nullptr;
}

void CodeMap::refresh() {
    std::vector<CodeMapping> mappings = executable_mappings();
    if (mappings.empty()) {
        return;  // After a chroot, what was known is all there is.
    }
    std::map<std::uintptr_t, LoadedCode> earlier = std::exchange(by_end_, {});
    for (CodeMapping& mapping : mappings) {
        const std::uintptr_t end = mapping.range.end;
        const auto known = earlier.find(end);
        if (known != earlier.end() && is_same_code(known->second.mapping(), mapping)) {
            by_end_.insert(earlier.extract(known));
        } else {
            by_end_.emplace(end, std::move(mapping));
        }
    }
    for (const auto& [end, code] : earlier) {
        unloaded_.push_back(code.mapping().range);
    }
}

}  // namespace heapscope::native
