#include "heapscope/inspect/objects/data_symbols.h"

#include <tuple>

#include "heapscope/base/text.h"
#include "heapscope/inspect/objects/debug_file.h"

namespace heapscope::inspect {
namespace {

struct SymbolTable {
    std::uint64_t offset = 0;
    std::uint64_t bytes = 0;
    std::uint64_t names_offset = 0;
    std::uint64_t names_bytes = 0;
};

SymbolTable table_of(const Vector<elf::Section>& sections, std::uint32_t type) {
    const elf::Section* table = std::ranges::find(sections, type, &elf::Section::sh_type);
    if (table == sections.end() || table->sh_link >= sections.size() ||
        sections[table->sh_link].sh_type != SHT_STRTAB) {
        return {};
    }
    const elf::Section& names = sections[table->sh_link];
    return {table->sh_offset, table->sh_size, names.sh_offset, names.sh_size};
}

/// In glibc's libraries the names follow the symbols, whose count is not stated.
SymbolTable table_in_memory(const LoadedObject& object) {
    const AddressRange symbols{object.dynamic_value(DT_SYMTAB).value_or(0),
                               object.dynamic_value(DT_STRTAB).value_or(0)};
    if (symbols.within(object.extent) != symbols) {
        return {};
    }
    return {symbols.begin - object.extent.begin, symbols.size(), symbols.end - object.extent.begin,
            object.dynamic_value(DT_STRSZ).value_or(0)};
}

unsigned type_of(const elf::Symbol& symbol) {
    return ELF64_ST_TYPE(symbol.st_info);
}

bool is_data(const elf::Symbol& symbol) {
    const unsigned type = type_of(symbol);
    return (type == STT_OBJECT || type == STT_TLS || type == STT_COMMON || type == STT_NOTYPE) &&
           symbol.st_size != 0 && symbol.st_shndx != SHN_UNDEF && symbol.st_shndx != SHN_ABS;
}

Vector<elf::Symbol> read_data_symbols(const ElfImage& image, const SymbolTable& table) {
    constexpr std::uint64_t chunk = 2048;
    const std::uint64_t count = table.bytes / sizeof(elf::Symbol);
    Vector<elf::Symbol> symbols;
    for (std::uint64_t first = 0; first < count; first += chunk) {
        Vector<elf::Symbol> part =
            image.array_at<elf::Symbol>(table.offset + first * sizeof(elf::Symbol),
                                        static_cast<std::uint16_t>(std::min(chunk, count - first)));
        if (part.empty()) {
            break;
        }
        part.erase_if([](const elf::Symbol& symbol) { return !is_data(symbol); });
        symbols.append(part);
    }
    return symbols;
}

/// Calls `visit(symbol, name without its version)`. The string table may be far larger than the
/// variables' names, so it is read in one pass through a window.
template <typename Visit>
void for_each_data_symbol(const ElfImage& image, const SymbolTable& table, Visit visit) {
    constexpr std::uint64_t longest_name = 8192;
    Vector<elf::Symbol> symbols = read_data_symbols(image, table);
    std::ranges::sort(symbols, {}, &elf::Symbol::st_name);
    Vector<char> window;
    std::optional<std::uint64_t> start;
    for (const elf::Symbol& symbol : symbols) {
        if (symbol.st_name >= table.names_bytes) {
            break;
        }
        if (!start || symbol.st_name - *start > longest_name) {
            start = symbol.st_name;
            window = image.array_at<char>(
                table.names_offset + *start,
                static_cast<std::uint16_t>(std::min(2 * longest_name, table.names_bytes - *start)));
        }
        const std::string_view text = without_first(
            {window.data(), window.size()}, static_cast<std::size_t>(symbol.st_name - *start));
        if (const std::size_t end = text.find('\0'); end != 0 && end <= longest_name) {
            std::string_view name = first_chars(text, end);
            visit(symbol, take_until(name, '@'));
        }
    }
}

/// Compilers give these names to groups of variables.
bool is_label(std::string_view name) {
    return name.starts_with(".L") || name.starts_with("_MergedGlobals");
}

}  // namespace

DataSymbols::DataSymbols(const LoadedObject& object) {
    const ElfImage image = object.open();
    const Vector<elf::Section> sections = image.sections();
    add(object, image, sections);
    if (table_of(sections, SHT_SYMTAB).bytes == 0 && !object.is_overwritten) {
        const ElfImage debug_file = open_debug_file(image, object.path);
        add(object, debug_file, debug_file.sections());
    }
    drop_aliases(static_);
    drop_aliases(thread_local_);
}

void DataSymbols::add(const LoadedObject& object, const ElfImage& file,
                      const Vector<elf::Section>& sections) {
    const auto add_symbol = [&](const elf::Symbol& symbol, std::string_view name) {
        const bool is_thread_local = type_of(symbol) == STT_TLS;
        const std::uintptr_t begin = symbol.st_value + (is_thread_local ? 0 : object.bias);
        const AddressRange range{begin, begin + symbol.st_size};
        const elf::Segment* segment =
            is_thread_local ? object.find_segment(PT_TLS) : object.segment_at(begin);
        if (segment == nullptr || range.empty() || is_label(name) ||
            range.end > (is_thread_local ? segment->p_memsz : object.range_of(*segment).end)) {
            return;
        }
        if (is_thread_local || is_writable(*segment) || name.starts_with("_ZTV")) {
            set_name((is_thread_local ? thread_local_ : static_).push_back({range}), name);
        }
    };
    for_each_data_symbol(file, table_of(sections, SHT_SYMTAB), add_symbol);
    for_each_data_symbol(file, table_of(sections, SHT_DYNSYM), add_symbol);
}

void DataSymbols::set_name(Symbol& symbol, std::string_view name) {
    symbol.name_start = names_.count();
    symbol.name_length = static_cast<std::uint32_t>(name.size());
    names_.append(name);
}

/// Of symbols that overlap it keeps the first and largest, then the one with the plainest name:
/// `environ` and not `__environ`.
void DataSymbols::drop_aliases(Vector<Symbol>& symbols) const {
    const auto rank_of = [&](const Symbol& symbol) {
        const std::string_view name = name_of(symbol);
        return std::tuple(~symbol.range.end, name.find_first_not_of('_'), name.size(), name);
    };
    std::ranges::sort(symbols, [&](const Symbol& one, const Symbol& other) {
        return one.range.begin != other.range.begin ? one.range.begin < other.range.begin
                                                    : rank_of(one) < rank_of(other);
    });
    Symbol* end = symbols.begin();
    for (const Symbol& symbol : symbols) {
        if (end == symbols.begin() || symbol.range.begin >= end[-1].range.end) {
            *end++ = symbol;
        }
    }
    symbols.commit(end);
}

DataSymbols::Found DataSymbols::find(Vector<Symbol>& symbols, std::uintptr_t address) {
    Symbol* next = std::ranges::upper_bound(symbols, address, {},
                                            [](const Symbol& symbol) { return symbol.range.end; });
    if (next != symbols.end() && next->range.contains(address)) {
        return {next->range, next};
    }
    return {{next != symbols.begin() ? next[-1].range.end : 0,
             next != symbols.end() ? next->range.begin : UINTPTR_MAX}};
}

Vector<std::uintptr_t> find_variables(const LoadedObject& object,
                                      std::initializer_list<std::string_view> names) {
    Vector<std::uintptr_t> addresses;
    addresses.grow_to(names.size());
    const auto check = [&](const elf::Symbol& symbol, std::string_view name) {
        if (const auto* found = std::ranges::find(names, name); found != names.end()) {
            addresses[static_cast<std::size_t>(found - names.begin())] =
                object.bias + symbol.st_value;
        }
    };
    const ElfImage image = object.open();
    const Vector<elf::Section> sections = image.sections();
    for_each_data_symbol(image, table_of(sections, SHT_SYMTAB), check);
    for_each_data_symbol(
        image, image.is_file() ? table_of(sections, SHT_DYNSYM) : table_in_memory(object), check);
    return addresses;
}

}  // namespace heapscope::inspect
