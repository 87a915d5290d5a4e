#include "heapscope/attach/process_image.h"

#include <fcntl.h>
#include <link.h>
#include <sys/stat.h>

#include <array>
#include <cstring>

#include "heapscope/base/text.h"
#include "heapscope/native/object_extent.h"
#include "heapscope/protocol/native.h"

namespace heapscope::attach {
namespace {

constexpr std::size_t most_frames = 10'000;
constexpr std::size_t most_objects = 100'000;

/// An object's headers and its build id.
using FirstBytes = std::array<char, 1024>;

/// Debug files are not needed, and libdw might ask a server for them.
int find_no_debug_file(Dwfl_Module* /*module*/, void** /*user_data*/, const char* /*name*/,
                       Dwarf_Addr /*base*/, const char* /*file*/, const char* /*link*/,
                       GElf_Word /*checksum*/, char** /*found*/) {
    return -1;
}

/// Before 2.34, glibc has threads and `dlopen` in libraries of their own.
bool is_part_of_glibc(std::string_view file) {
    return std::ranges::any_of(std::array{"libc.so.", "libc-2.", "libpthread.so.", "libpthread-2.",
                                          "libdl.so.", "libdl-2."},
                               [&](const char* start) { return file.starts_with(start); });
}

}  // namespace

int ProcessImage::find_elf(Dwfl_Module* module, void** user_data, const char* name, Dwarf_Addr base,
                           char** file_name, Elf** elf) {
    const Target& target = static_cast<const ProcessImage*>(*user_data)->target_;
    if (name[0] != '/') {
        return dwfl_linux_proc_find_elf(module, user_data, name, base, file_name, elf);
    }
    // The mapping may be a device's, which must be neither opened nor read.
    const std::string path = target.path("root") + name;
    struct stat status {};
    const bool exists = stat(path.c_str(), &status) == 0;
    FirstBytes loaded{};
    if ((exists && !S_ISREG(status.st_mode)) || !target.read(base, loaded.data(), loaded.size()) ||
        std::memcmp(loaded.data(), ELFMAG, SELFMAG) != 0) {
        return -1;
    }
    const int file = open(path.c_str(), O_RDONLY | O_CLOEXEC);
    if (FirstBytes stored{}; pread(file, stored.data(), stored.size(), 0) > 0 && stored == loaded) {
        return file;
    }
    close(file);
    // For a name like this, libdw rebuilds the file from memory.
    return dwfl_linux_proc_find_elf(module, user_data, "/dev/null/object (deleted)", base,
                                    file_name, elf);
}

ProcessImage::ProcessImage(const Target& target) : target_(target), dwfl_(nullptr, dwfl_end) {
    static const Dwfl_Callbacks callbacks{.find_elf = find_elf,
                                          .find_debuginfo = find_no_debug_file};
    dwfl_.reset(dwfl_begin(&callbacks));
    if (!dwfl_ || dwfl_linux_proc_report(dwfl_.get(), target.live_thread()) != 0 ||
        dwfl_report_end(dwfl_.get(), nullptr, nullptr) != 0) {
        throw TargetChanged("its mappings cannot be read");
    }
    std::vector<Dwfl_Module*> modules;
    std::pair context{this, &modules};
    const auto collect = [](Dwfl_Module* module, void** user_data, const char* /*name*/,
                            Dwarf_Addr /*start*/, void* argument) {
        const auto& [image, found] = *static_cast<decltype(context)*>(argument);
        *user_data = image;
        found->push_back(module);
        return int{DWARF_CB_OK};
    };
    dwfl_getmodules(dwfl_.get(), collect, &context, 0);
    if (dwfl_linux_proc_attach(dwfl_.get(), target.live_thread(), true) != 0) {
        throw TargetChanged("its threads cannot be read");
    }
    const std::vector<Mapping> mappings = target.mappings();
    for (Dwfl_Module* module : modules) {
        Dwarf_Addr begin = 0;
        Dwarf_Addr end = 0;
        const char* path =
            dwfl_module_info(module, nullptr, &begin, &end, nullptr, nullptr, nullptr, nullptr);
        const AddressRange extent{begin, end};
        if (std::ranges::any_of(mappings, [&](const Mapping& mapping) {
                return mapping.has('x') && extent.contains(mapping.range.begin);
            })) {
            examine(module, path, extent);
        }
    }
    drop_other_glibc_copies();
}

// `dlmopen` loads further copies, as heapscope itself does. The program's are on the loader's list.
void ProcessImage::drop_other_glibc_copies() {
    std::vector<std::uintptr_t> dynamic_sections;
    r_debug debug{};
    target_.read(loader_list_, &debug, sizeof debug);
    for (link_map object{.l_next = debug.r_map};
         dynamic_sections.size() < most_objects &&
         target_.read(reinterpret_cast<std::uintptr_t>(object.l_next), &object, sizeof object);) {
        dynamic_sections.push_back(reinterpret_cast<std::uintptr_t>(object.l_ld));
    }
    std::erase_if(glibc_parts_, [&](const GlibcPart& part) {
        return std::ranges::none_of(dynamic_sections,
                                    [&](std::uintptr_t at) { return part.extent.contains(at); });
    });
    for (const GlibcPart& part : glibc_parts_) {
        c_library_ = part.functions.contains("gnu_get_libc_version") ? part.module : c_library_;
    }
}

void ProcessImage::examine(Dwfl_Module* module, std::string_view path, AddressRange extent) {
    const std::string_view file = base_name(path);
    const bool is_glibc = is_part_of_glibc(file);
    Functions functions;
    std::uintptr_t list = 0;
    bool has_malloc = false;
    bool is_loader = false;
    const int count = dwfl_module_getsymtab(module);
    for (int index = dwfl_module_getsymtab_first_global(module); index < count; ++index) {
        GElf_Sym symbol{};
        GElf_Addr address = 0;
        const char* text =
            dwfl_module_getsym_info(module, index, &symbol, &address, nullptr, nullptr, nullptr);
        if (text == nullptr || symbol.st_shndx == SHN_UNDEF) {
            continue;
        }
        std::string_view versioned = text;
        const std::string_view name = take_until(versioned, '@');
        has_malloc = has_malloc || name == "malloc";
        is_loader = is_loader || name == "_rtld_global";
        list = name == "_r_debug" ? address : list;
        for (const auto& [mark, sanitizer] : protocol::sanitizers) {
            sanitizer_ = name == mark ? sanitizer : sanitizer_;
        }
        if (is_glibc && GELF_ST_TYPE(symbol.st_info) == STT_FUNC) {
            functions.emplace(name, address);
        }
    }
    CodeKind kind = has_malloc ? CodeKind::allocator : CodeKind::program;
    if (is_loader) {
        kind = CodeKind::loader;
        loader_list_ = list;
    } else if (is_glibc || path.starts_with("[vdso")) {
        kind = CodeKind::c_library;
    } else if (file.starts_with("libheapscope-")) {
        // Without a session its wrappers hold no lock, and a thread may sleep inside one
        // indefinitely.
        kind = CodeKind::program;
    }
    kinds_[module] = kind;
    executable_has_malloc_ |= has_malloc && extent.contains(target_.auxiliary_value(AT_PHDR));
    if (is_glibc) {
        glibc_parts_.push_back({module, extent, std::move(functions)});
    }
    // Read the call frame information now, so that no thread stays stopped while it is read.
    Dwarf_Addr bias = 0;
    dwfl_module_eh_cfi(module, &bias);
    Elf* elf = dwfl_module_getelf(module, &bias);
    GElf_Phdr segment{};
    for (int index = 0; gelf_getphdr(elf, index, &segment) != nullptr; ++index) {
        thread_local_bytes_ += native::thread_local_bytes_of(segment);
    }
}

std::uintptr_t ProcessImage::c_function(std::string_view name) const {
    for (const GlibcPart& part : glibc_parts_) {
        if (const auto found = part.functions.find(name); found != part.functions.end()) {
            return found->second;
        }
    }
    return 0;
}

std::string_view ProcessImage::c_library_bytes() const {
    GElf_Addr bias = 0;
    std::size_t size = 0;
    const char* bytes = elf_rawfile(dwfl_module_getelf(c_library_, &bias), &size);
    return {bytes, size};
}

std::uintptr_t ProcessImage::find_c_code(std::string_view bytes) const {
    GElf_Addr bias = 0;
    Elf* elf = dwfl_module_getelf(c_library_, &bias);
    GElf_Phdr segment{};
    for (int index = 0; gelf_getphdr(elf, index, &segment) != nullptr; ++index) {
        if (segment.p_type != PT_LOAD || (segment.p_flags & PF_X) == 0) {
            continue;
        }
        const std::size_t at =
            first_chars(without_first(c_library_bytes(), segment.p_offset), segment.p_filesz)
                .find(bytes);
        const std::uintptr_t address = bias + segment.p_vaddr + at;
        if (std::string loaded(bytes.size(), '\0');
            at != std::string_view::npos && target_.read(address, loaded.data(), loaded.size()) &&
            loaded == bytes) {
            return address;
        }
    }
    return 0;
}

std::vector<StackFrame> ProcessImage::stack_of(pid_t thread) const {
    std::vector<StackFrame> frames;
    const auto add = [](Dwfl_Frame* frame, void* argument) {
        auto& found = *static_cast<std::vector<StackFrame>*>(argument);
        Dwarf_Addr address = 0;
        bool is_exact = false;
        if (found.size() == most_frames || !dwfl_frame_pc(frame, &address, &is_exact)) {
            return int{DWARF_CB_ABORT};
        }
        found.push_back({is_exact ? address : address - 1, {}, is_exact && !found.empty()});
        return int{DWARF_CB_OK};
    };
    dwfl_getthread_frames(dwfl_.get(), thread, add, &frames);
    for (StackFrame& frame : frames) {
        const auto known = kinds_.find(dwfl_addrmodule(dwfl_.get(), frame.address));
        frame.kind = known != kinds_.end() ? known->second : CodeKind::program;
    }
    return frames;
}

std::uintptr_t ProcessImage::exported_function_at(std::uintptr_t address) const {
    GElf_Off offset = 0;
    GElf_Sym symbol{};
    const bool is_exported =
        dwfl_module_addrinfo(dwfl_addrmodule(dwfl_.get(), address), address, &offset, &symbol,
                             nullptr, nullptr, nullptr) != nullptr &&
        offset < symbol.st_size && GELF_ST_BIND(symbol.st_info) != STB_LOCAL;
    return is_exported ? address - offset : 0;
}

}  // namespace heapscope::attach
