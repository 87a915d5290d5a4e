#pragma once

#include <elfutils/libdwfl.h>

#include <map>
#include <memory>

#include "heapscope/attach/target.h"

namespace heapscope::attach {

enum class CodeKind : std::uint8_t { program, c_library, loader, allocator };

struct StackFrame {
    /// For a caller, an address inside its call.
    std::uintptr_t address;
    CodeKind kind;
    /// It is the return from a signal handler, or the frame that the handler has interrupted.
    bool is_at_signal;
};

/// The objects that the target has loaded. A file is read only if it is still what is in memory.
class ProcessImage {
public:
    explicit ProcessImage(const Target& target);
    ProcessImage(const ProcessImage&) = delete;
    ProcessImage& operator=(const ProcessImage&) = delete;

    /// The address of a function of the C library, or 0.
    std::uintptr_t c_function(std::string_view name) const;
    /// The contents of the C library's file. Empty if the process has no glibc.
    std::string_view c_library_bytes() const;
    /// Where the C library's code has these bytes, or 0.
    std::uintptr_t find_c_code(std::string_view bytes) const;

    /// An upper bound on the stack that each thread needs for thread-local variables.
    std::size_t thread_local_bytes() const { return thread_local_bytes_; }
    bool has_glibc_loader() const { return loader_list_ != 0; }
    bool executable_has_malloc() const { return executable_has_malloc_; }
    /// The name of the sanitizer that the process runs under, or null.
    const char* sanitizer() const { return sanitizer_; }

    /// For a thread that is stopped; the innermost first. It ends early where code has no call
    /// frame information.
    std::vector<StackFrame> stack_of(pid_t thread) const;
    /// The start of the function that holds the address, if that is exported; else 0.
    std::uintptr_t exported_function_at(std::uintptr_t address) const;

private:
    using Functions = std::map<std::string, std::uintptr_t, std::less<>>;

    struct GlibcPart {
        Dwfl_Module* module;
        AddressRange extent;
        Functions functions;
    };

    static int find_elf(Dwfl_Module* module, void** user_data, const char* name, Dwarf_Addr base,
                        char** file_name, Elf** elf);
    void examine(Dwfl_Module* module, std::string_view path, AddressRange extent);
    void drop_other_glibc_copies();

    const Target& target_;
    std::unique_ptr<Dwfl, decltype(&dwfl_end)> dwfl_;
    std::map<const Dwfl_Module*, CodeKind> kinds_;
    std::vector<GlibcPart> glibc_parts_;
    /// The address of `_r_debug`.
    std::uintptr_t loader_list_ = 0;
    Dwfl_Module* c_library_ = nullptr;
    std::size_t thread_local_bytes_ = 0;
    bool executable_has_malloc_ = false;
    const char* sanitizer_ = nullptr;
};

}  // namespace heapscope::attach
