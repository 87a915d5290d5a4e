#include "heapscope/inspect/objects/object_reader.h"

#include <new>

#include "heapscope/base/text.h"

namespace heapscope::inspect {
namespace {

/// Before the address that objects point to, a virtual table has the object's offset within the
/// whole, and the address of its `type_info`.
constexpr std::uintptr_t table_head_bytes = 2 * word_bytes;
constexpr std::string_view table_prefix = "vtable for ";

/// Compilers tell static variables of one name apart by endings, as in `count.0`, `count.llvm.17`
/// and `count.lto_priv.0`.
std::string_view without_endings(std::string_view symbol) {
    for (;;) {
        const std::size_t dot = symbol.rfind('.');
        const std::string_view ending = without_first(symbol, dot + 1);
        if (dot == std::string_view::npos || dot == 0 ||
            (ending.find_first_not_of("0123456789") != std::string_view::npos && ending != "llvm" &&
             ending != "lto_priv" && ending != "__uniq")) {
            return symbol;
        }
        symbol = first_chars(symbol, dot);
    }
}

/// Rust's `thread_local!` keeps the value of `NAME` in a static such as `NAME::__getit::__KEY` or
/// `NAME::{{constant}}::{{closure}}::VAL`, depending on the version.
std::string_view without_macro_scopes(std::string_view name) {
    if (!name.ends_with("VAL") && !name.ends_with("::__KEY")) {
        return name;
    }
    const std::size_t scopes =
        std::min({name.find("::{{constant}}"), name.find("::{K#"), name.find("::__getit::")});
    // Some versions do not name the constant that holds the closure.
    const bool is_in_closure = scopes == name.npos && name.ends_with("}::VAL");
    return first_chars(name, is_in_closure ? name.rfind("::{") : scopes);
}

bool is_type_info_of_class(std::string_view table) {
    return consume(table, table_prefix) && consume(table, "__cxxabiv1::__") &&
           (table == "class_type_info" || table == "si_class_type_info" ||
            table == "vmi_class_type_info");
}

TextBuffer class_of_table(std::string_view table) {
    return TextBuffer::of(consume(table, table_prefix) ? table : "");
}

}  // namespace

void ObjectReader::free_symbols() {
    for (DataSymbols* symbols : symbols_) {
        if (symbols != nullptr) {
            symbols->~DataSymbols();
            host::free_memory(symbols);
        }
    }
    symbols_.clear();
}

void ObjectReader::begin_scan(std::span<const MapsLine> mappings) {
    free_symbols();
    thread_data_ = {};
    has_read_thread_data_ = false;
    open_object_ = nullptr;
    objects_.read(mappings, executable_.view());
    symbols_.grow_to(objects_.all().size());
}

DataSymbols& ObjectReader::symbols_of(const LoadedObject& object) {
    DataSymbols*& symbols = symbols_[static_cast<std::size_t>(&object - objects_.all().data())];
    if (symbols == nullptr) {
        symbols = new (host::resize_memory(nullptr, sizeof(DataSymbols))) DataSymbols(object);
    }
    return *symbols;
}

std::string_view ObjectReader::readable_name(DataSymbols& symbols, DataSymbols::Symbol& symbol) {
    if (!std::exchange(symbol.is_demangled, true)) {
        TextBuffer plain = TextBuffer::of(without_endings(symbols.name_of(symbol)));
        symbols.set_name(symbol, without_macro_scopes(demangle(plain.c_str()).view()));
    }
    return symbols.name_of(symbol);
}

Vector<DataArea> ObjectReader::static_data() {
    Vector<DataArea> areas;
    for (const LoadedObject& object : objects_.all()) {
        for (const elf::Segment& segment : object.segments) {
            if (is_writable(segment) && segment.p_memsz != 0) {
                areas.push_back({object.range_of(segment), object.extent, object.path});
            }
        }
    }
    return areas;
}

Vector<DataArea> ObjectReader::thread_data(const RestingThread& thread) {
    if (!std::exchange(has_read_thread_data_, true)) {
        thread_data_.read(objects_);
    }
    return thread_data_.areas_of(thread.thread_pointer);
}

DataSymbol ObjectReader::variable_at(const DataArea& area, std::uintptr_t address) {
    const LoadedObject* object = objects_.find(area.object_extent.begin);
    if (object == nullptr) {
        return {area.range};
    }
    DataSymbols& symbols = symbols_of(*object);
    const std::uintptr_t base = area.is_thread_local ? area.range.begin : 0;
    const DataSymbols::Found found =
        area.is_thread_local ? symbols.thread_local_at(address - base) : symbols.static_at(address);
    const AddressRange range = found.range.within({area.range.begin - base, area.range.end - base});
    return {{range.begin + base, range.end + base},
            TextBuffer::of(found.symbol != nullptr ? readable_name(symbols, *found.symbol) : "")};
}

std::string_view ObjectReader::name_at(std::uintptr_t address) {
    const LoadedObject* object = objects_.find(address);
    if (object == nullptr) {
        return {};
    }
    DataSymbols& symbols = symbols_of(*object);
    DataSymbols::Symbol* symbol = symbols.static_at(address).symbol;
    return symbol != nullptr ? readable_name(symbols, *symbol) : "";
}

// The RELRO segment is read from memory, since the loader has relocated it and so made it resident.
// Other constants come from the file, so that they do not become resident.
std::optional<std::uintptr_t> ObjectReader::constant_at(std::uintptr_t address) {
    const LoadedObject* object = objects_.find(address);
    const elf::Segment* segment = object != nullptr ? object->segment_at(address) : nullptr;
    if (segment == nullptr) {
        return std::nullopt;
    }
    if (!is_writable(*segment)) {
        const ElfImage& file = file_of(*object);
        return file.value_at<std::uintptr_t>(object->offset_in(file, address));
    }
    const elf::Segment* protected_part = object->find_segment(PT_GNU_RELRO);
    return protected_part != nullptr && object->range_of(*protected_part).contains(address)
               ? ElfImage::of_memory().value_at<std::uintptr_t>(address)
               : std::nullopt;
}

bool ObjectReader::is_code(std::uintptr_t address) {
    const LoadedObject* object = objects_.find(address);
    const elf::Segment* segment = object != nullptr ? object->segment_at(address) : nullptr;
    return segment != nullptr && (segment->p_flags & PF_X) != 0;
}

const ElfImage& ObjectReader::file_of(const LoadedObject& object) {
    if (std::exchange(open_object_, &object) != &object) {
        open_file_ = {};
        open_file_ = ElfImage(object.file);
    }
    return open_file_;
}

/// The text is taken only from a file's constants, and only if it is a mangled name.
TextBuffer ObjectReader::class_of_type_info(std::uintptr_t type_info) {
    const std::uintptr_t name = constant_at(type_info + word_bytes).value_or(0);
    const LoadedObject* object = objects_.find(name);
    const elf::Segment* segment = object != nullptr ? object->segment_at(name) : nullptr;
    if (segment == nullptr || is_writable(*segment) ||
        !is_type_info_of_class(name_at(constant_at(type_info).value_or(0)))) {
        return {};
    }
    const ElfImage& file = file_of(*object);
    const TextBuffer text = file.text_at(object->offset_in(file, name));
    std::string_view mangled = text.view();
    // GCC marks the types that are local to a file.
    consume(mangled, "*");
    return class_of_table(demangle(TextBuffer::of("_ZTV", mangled).c_str()).view());
}

TextBuffer ObjectReader::class_of(std::uintptr_t word) {
    const LoadedObject* object = objects_.find(word - table_head_bytes);
    if (object == nullptr || word % word_bytes != 0) {
        return {};
    }
    // A table with no functions ends at the address that objects point to.
    DataSymbols& symbols = symbols_of(*object);
    const DataSymbols::Found table = symbols.static_at(word - table_head_bytes);
    if (table.symbol != nullptr) {
        TextBuffer name = class_of_table(readable_name(symbols, *table.symbol));
        if (name.empty() || word == table.range.begin + table_head_bytes) {
            return name;
        }
        // The offsets of virtual bases come first. Further on are the tables of other bases.
        const bool is_whole = word <= table.range.end && constant_at(word - table_head_bytes) == 0U;
        return is_whole ? std::move(name) : TextBuffer();
    }
    return constant_at(word - table_head_bytes) == 0U && is_code(constant_at(word).value_or(0))
               ? class_of_type_info(constant_at(word - word_bytes).value_or(0))
               : TextBuffer();
}

}  // namespace heapscope::inspect
