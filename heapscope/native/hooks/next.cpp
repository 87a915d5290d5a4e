#include "heapscope/native/hooks/next.h"

#include <dlfcn.h>
#include <gnu/libc-version.h>
#include <link.h>

#include <algorithm>
#include <span>

#include "heapscope/native/context.h"
#include "heapscope/native/hooks/dynamic_object.h"
#include "heapscope/native/system.h"

namespace heapscope::native {

// The linker marks the ends of a section.
[[gnu::visibility("hidden")]] extern NextSymbol first_symbol[] __asm__("__start_heapscope_next");
[[gnu::visibility("hidden")]] extern NextSymbol end_of_symbols[] __asm__("__stop_heapscope_next");

namespace {

bool is_own(const void* address) {
    return object_of(address) == object_of(&first_symbol);
}

/// Before glibc 2.36, `RTLD_NEXT` gives a function's oldest version, which may act differently.
void* find_after_preloaded(const char* name) {
    void* found = dlsym(RTLD_NEXT, name);
    if (found == nullptr) {
        return nullptr;
    }
    with_object_at(found, [&](const DynamicObject& object) {
        if (const DynamicObject::Symbol* symbol = object.find_function(name)) {
            found = reinterpret_cast<void*>(object.address_of(*symbol));
        }
    });
    return found;
}

/// Returns the definition that `RTLD_NEXT` would give if this library had been preloaded. `dlsym`
/// only tells whether the global scope has the name, since it may return the executable's PLT
/// entry.
void* find_after_executable(const char* name) {
    void* found = dlsym(RTLD_DEFAULT, name);
    if (found == nullptr || is_own(found)) {
        return nullptr;
    }
    found = nullptr;
    find_object([&](const dl_phdr_info& info) {
        const DynamicObject object(info);
        const DynamicObject::Symbol* symbol = object.find_function(name);
        if (symbol != nullptr && !object.path().empty()) {
            found = reinterpret_cast<void*>(object.address_of(*symbol));
        }
        return found != nullptr;
    });
    return is_own(found) ? nullptr : found;
}

void* find_in(const char* library, const char* name) {
    // The handle stays open, so that the address stays valid.
    void* handle = library != nullptr ? dlopen(library, RTLD_LAZY | RTLD_NOLOAD) : nullptr;
    void* address = handle != nullptr ? dlsym(handle, name) : nullptr;
    return address != nullptr && !is_own(address) ? address : nullptr;
}

void redirect(const NextSymbol& next, std::uintptr_t wrapper) {
    with_object_at(next.address, [&](const DynamicObject& object) {
        if (const DynamicObject::Symbol* symbol = object.find_function(next.name)) {
            object.set_address(*symbol, wrapper);
        }
    });
}

}  // namespace

// Only a preloaded library comes before the C library.
bool is_preloaded() {
    enum class Answer : std::uint8_t { unknown, no, yes };
    static constinit std::atomic<Answer> answer = Answer::unknown;
    if (answer == Answer::unknown) {
        find_object([](const dl_phdr_info& info) {
            const DynamicObject object(info);
            if (object.contains(reinterpret_cast<std::uintptr_t>(&answer))) {
                answer = Answer::yes;
            } else if (object.contains(reinterpret_cast<std::uintptr_t>(gnu_get_libc_version()))) {
                answer = Answer::no;
            }
            return answer != Answer::unknown;
        });
    }
    return answer == Answer::yes;
}

void* find_next(const char* name) {
    return is_preloaded() ? find_after_preloaded(name) : find_after_executable(name);
}

// A successful lookup clears the message of an earlier failure.
void clear_loader_error() {
    [[maybe_unused]] const void* found = dlsym(RTLD_DEFAULT, "malloc");
}

void* NextSymbol::find_for(const void* caller) {
    const KeptErrno kept;
    const InContext set_up(Context::set_up);
    Dl_info info{};
    dladdr(caller, &info);
    void* found = find_next(name);
    for (const char* library : {info.dli_fname, "libstdc++.so.6", "libc++.so.1"}) {
        found = found != nullptr ? found : find_in(library, name);
    }
    clear_loader_error();
    return address = found;
}

void* NextSymbol::find() {
    return address = find_next(name);
}

void find_next_symbols() {
    // The basic functions come first: a failed lookup allocates its message, which may map memory.
    constexpr std::string_view basic[] = {"malloc", "calloc", "realloc",  "free", "mmap", "mmap64",
                                          "munmap", "mremap", "mprotect", "brk",  "sbrk"};
    for (const bool wants_basic : {true, false}) {
        for (NextSymbol& symbol : std::span(&first_symbol[0], &end_of_symbols[0])) {
            if (symbol.address == nullptr &&
                (std::ranges::count(basic, std::string_view(symbol.name)) != 0) == wants_basic) {
                symbol.find();
            }
        }
    }
    clear_loader_error();
}

void redirect_next_allocator() {
    constexpr std::string_view names[] = {"malloc",         "calloc",   "realloc", "reallocarray",
                                          "aligned_alloc",  "memalign", "valloc",  "pvalloc",
                                          "posix_memalign", "free"};
    with_object_at(&first_symbol, [&](const DynamicObject& own) {
        for (const NextSymbol& next : std::span(&first_symbol[0], &end_of_symbols[0])) {
            if (std::ranges::count(names, std::string_view(next.name)) != 0) {
                redirect(next, own.address_of(*own.find_function(next.name)));
            }
        }
    });
}

const void* object_of(const void* address) {
    Dl_info info{};
    return dladdr(address, &info) != 0 ? info.dli_fbase : nullptr;
}

bool is_replaced_by_program(const char* name) {
    if (!is_preloaded()) {
        bool is_in_executable = false;
        find_object([&](const dl_phdr_info& executable) {
            is_in_executable = DynamicObject(executable).find_function(name) != nullptr;
            return true;
        });
        return is_in_executable;
    }
    const void* address = dlsym(RTLD_DEFAULT, name);
    Dl_info info{};
    void* entry = nullptr;
    // An executable that only takes a function's address has an undefined symbol with a value.
    return !is_own(address) && dladdr1(address, &info, &entry, RTLD_DL_SYMENT) != 0 &&
           (entry == nullptr || static_cast<const ElfW(Sym)*>(entry)->st_shndx != SHN_UNDEF);
}

}  // namespace heapscope::native
