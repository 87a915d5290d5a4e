#include "heapscope/native/triggers/object_code.h"

#include <dwarf.h>

#include <cstring>

#include "heapscope/base/text.h"

namespace heapscope::native {
namespace {

/// The signed 32-bit number at `offset`, widened to be added to an address; 0 beyond the end.
std::uintptr_t distance_in(std::string_view bytes, std::size_t offset) {
    std::int32_t number = 0;
    if (offset + sizeof number <= bytes.size()) {
        std::memcpy(&number, &bytes[offset], sizeof number);
    }
    return static_cast<std::uintptr_t>(number);
}

bool has_text_relocations(const Section& section) {
    Elf_Data* data =
        section.header.sh_type == SHT_DYNAMIC ? elf_getdata(section.handle, nullptr) : nullptr;
    GElf_Dyn entry{};
    for (int index = 0; gelf_getdyn(data, index, &entry) != nullptr; ++index) {
        if (entry.d_tag == DT_TEXTREL ||
            (entry.d_tag == DT_FLAGS && (entry.d_un.d_val & DF_TEXTREL) != 0)) {
            return true;
        }
    }
    return false;
}

}  // namespace

ObjectCode::ObjectCode(const dl_phdr_info& layout, LoadedCode& code)
    : code_(code),
      bias_(layout.dlpi_addr),
      segments_(layout.dlpi_phdr, layout.dlpi_phnum),
      files_(code.files()) {
    std::size_t bytes = 0;
    const char* first = elf_rawfile(files_.object, &bytes);
    image_ = {first, first != nullptr ? bytes : 0};
}

std::string_view ObjectCode::obstacle() const {
    for (const Section& section : sections_of(files_.object)) {
        if (section.name == ".go.buildinfo") {
            return "Go's stacks have no room for a call from outside";
        }
        if (has_text_relocations(section)) {
            return "the loader rewrites that object's code, which was not built with -fPIC";
        }
    }
    return {};
}

const SymbolTable& ObjectCode::symbols() {
    if (symbols_ == nullptr) {
        symbols_ = &code_.symbols();
    }
    return *symbols_;
}

std::string_view ObjectCode::bytes_from(std::uintptr_t address, unsigned flags) const {
    for (const ElfW(Phdr) & segment : segments_) {
        const std::uintptr_t offset = address - bias_ - segment.p_vaddr;
        if (segment.p_type == PT_LOAD && (segment.p_flags & flags) == flags &&
            offset < segment.p_filesz) {
            return first_chars(without_first(image_, segment.p_offset + offset),
                               segment.p_filesz - offset);
        }
    }
    return {};
}

std::string_view ObjectCode::code_from(std::uintptr_t address) const {
    return bytes_from(address, PF_X);
}

// `.eh_frame_hdr` has a sorted table of each function's first address and that of its frame
// description entry (FDE). Linkers write it in only one encoding.
std::optional<AddressRange> ObjectCode::frame_range_at(std::uintptr_t address) const {
    constexpr std::array<char, 4> usual_start{1, DW_EH_PE_pcrel | DW_EH_PE_sdata4, DW_EH_PE_udata4,
                                              DW_EH_PE_datarel | DW_EH_PE_sdata4};
    constexpr std::size_t count_at = 8;
    constexpr std::size_t rows_at = 12;
    constexpr std::size_t row_bytes = 8;
    const auto segment = std::ranges::find(segments_, PT_GNU_EH_FRAME, &ElfW(Phdr)::p_type);
    const std::uintptr_t base = segment != segments_.end() ? bias_ + segment->p_vaddr : 0;
    const std::string_view table = bytes_from(base, PF_R);
    if (!table.starts_with(std::string_view(usual_start.data(), usual_start.size()))) {
        return std::nullopt;
    }
    const auto cell = [&](std::size_t row, std::size_t column) {
        return base + distance_in(table, rows_at + row * row_bytes + column * 4);
    };
    std::size_t row = 0;
    for (std::size_t end = distance_in(table, count_at); end - row > 1;) {
        const std::size_t middle = row + (end - row) / 2;
        (cell(middle, 0) <= address ? row : end) = middle;
    }
    // An FDE begins with its length, its CIE, the distance to its function and that function's
    // size.
    const std::string_view description = bytes_from(cell(row, 1), PF_R);
    const AddressRange range{cell(row, 0), cell(row, 0) + distance_in(description, 12)};
    const bool is_usual = cell(row, 1) + 8 + distance_in(description, 8) == range.begin;
    return is_usual && range.contains(address) ? std::optional(range) : std::nullopt;
}

std::optional<ObjectCode::Function> ObjectCode::function_at(std::uintptr_t address) {
    if (const auto* symbol = symbols().symbol_at(address - bias_)) {
        return Function{{bias_ + symbol->begin, bias_ + symbol->end}, symbol->value};
    }
    const std::optional<AddressRange> range = frame_range_at(address);
    return range ? std::optional(Function{*range}) : std::nullopt;
}

std::span<const SymbolTable::Symbol> ObjectCode::symbols_beginning_in(AddressRange range) {
    const std::span<const SymbolTable::Symbol> all = symbols().all();
    const auto first_from = [&](std::uintptr_t address) {
        return std::ranges::lower_bound(all, address - bias_, {}, &SymbolTable::Symbol::begin);
    };
    return {first_from(range.begin), first_from(range.end)};
}

std::string ObjectCode::callee_of(const Instruction& branch) {
    if (branch.target != 0 && symbols().symbol_at(branch.target - bias_) != nullptr) {
        return name_at(branch.target);
    }
    std::optional<Instruction> indirect =
        branch.target != 0 ? decode(code_from(branch.target), branch.target) : branch;
    if (indirect && indirect->kind == Instruction::Kind::landing_mark) {
        indirect = decode(code_from(indirect->end()), indirect->end());
    }
    if (!indirect || (indirect->goes_on() && indirect->kind != Instruction::Kind::call)) {
        return {};
    }
    if (imports_.empty()) {
        for_each_import(files_.object, [&](const char* name, std::uintptr_t slot) {
            imports_[bias_ + slot] = name;
        });
    }
    const auto import = imports_.find(indirect->relative_operand);
    return import != imports_.end() ? demangled_as_any(import->second) : "";
}

ObjectCode::Branches ObjectCode::long_branches_into(const std::vector<AddressRange>& ranges) const {
    Branches branches;
    const auto note = [&](std::uintptr_t target, std::uintptr_t source) {
        const auto range = std::ranges::upper_bound(ranges, target, {}, &AddressRange::end);
        if (range != ranges.end() && range->contains(target)) {
            branches.emplace(target, source);
        }
    };
    for (const ElfW(Phdr) & segment : segments_) {
        const std::uintptr_t begin = bias_ + segment.p_vaddr;
        const std::string_view code = segment.p_type == PT_LOAD ? code_from(begin) : "";
        // These begin a call, a jump and a conditional jump.
        for (const char opcode : {'\xe8', '\xe9', '\x0f'}) {
            const std::size_t length = opcode == '\x0f' ? 6 : 5;
            for (std::size_t at = code.find(opcode); at != code.npos && at + length <= code.size();
                 at = code.find(opcode, at + 1)) {
                if (length == 5 || (code[at + 1] & 0xf0) == 0x80) {
                    note(begin + at + length + distance_in(code, at + length - 4), begin + at);
                }
            }
        }
    }
    return branches;
}

}  // namespace heapscope::native
