// The entry points of the library that reads symbols and unwinds.
#include "config.h"

#include <malloc.h>

#include "heapscope/native/symbols/executable.h"
#include "heapscope/native/symbols/file_calls.h"
#include "heapscope/native/symbols/isolation.h"
#include "heapscope/native/symbols/memory_calls.h"
#include "heapscope/native/symbols/recent_code.h"
#include "heapscope/native/symbols/unwinder.h"
#include "heapscope/native/system.h"
#include "heapscope/native/triggers/object_patcher.h"

namespace heapscope::native {
namespace {

struct State {
    CodeMap code;
    std::string object;
    std::string rust_name;
    std::string demangled_name;
    std::vector<SourcePlace> places;
    std::vector<SourceLocation> locations;
    std::vector<DebugProblem> problems;
    std::vector<Warning> warnings;
    std::vector<std::uintptr_t> addresses;
    std::vector<AddressRange> unloaded;
    unw_context_t context;
};

/// Never destroyed: the program allocates after this library's destructors have run.
State* state = nullptr;

CodeDescription describe_now(std::uintptr_t address) {
    LoadedCode* code = state->code.find(address);
    if (code == nullptr) {
        return {};
    }
    ObjectFile& file = code->file();
    const std::uintptr_t bias = code->layout().dlpi_addr;
    state->object = code->mapping().path;
    state->places = file.places_at(address - bias);
    state->rust_name = file.rust_name_at(address - bias);
    state->locations.clear();
    for (const SourcePlace& place : state->places) {
        state->locations.push_back({place.function, place.file, place.line});
    }
    state->problems = file.take_problems();
    state->warnings.clear();
    for (const DebugProblem& problem : state->problems) {
        state->warnings.push_back({problem.code, problem.message});
    }
    return {state->object,  bias, state->locations, state->rust_name, file.step_at(address - bias),
            state->warnings};
}

CodeDescription describe(std::uintptr_t address) {
    CodeDescription description;
    on_own_stack([&] { description = describe_now(address); });
    return description;
}

void visit_scopes(std::uintptr_t address, dwarf::ScopeVisitor& visitor) {
    on_own_stack([&] {
        if (LoadedCode* code = state->code.find(address)) {
            code->file().visit_scopes(address - code->layout().dlpi_addr, visitor);
        }
    });
}

std::span<const std::uintptr_t> unwind(std::uintptr_t first, std::size_t most) {
    unw_getcontext(&state->context);
    on_own_stack(
        [=] { state->addresses = unwind_context(state->context, state->code, first, most); });
    return state->addresses;
}

std::span<const AddressRange> find_unloaded() {
    on_own_stack([] {
        state->code.refresh();
        state->unloaded = state->code.take_unloaded();
        if (!state->unloaded.empty()) {
            forget_unwinding_rules();
        }
    });
    return state->unloaded;
}

void open_files() {
    on_own_stack([] {
        state->code.refresh();
        state->code.open_debug_files();
    });
}

std::string_view demangle(const char* symbol) {
    on_own_stack([=] { state->demangled_name = demangled_as_any(symbol); });
    return state->demangled_name;
}

std::span<const std::uintptr_t> list_recent_code() {
    on_own_stack([] { state->addresses = find_recent_code(state->code); });
    return state->addresses;
}

void read_ahead(std::uintptr_t address) {
    on_own_stack([=] {
        LoadedCode* code = state->code.find_known(address);
        code->file().places_at(address - 1 - code->layout().dlpi_addr);
    });
}

void forget_debug_info() {
    on_own_stack([] {
        state->code.forget_debug_info();
        malloc_trim(0);
    });
}

ExecutableFacts examine_executable() {
    ExecutableFacts facts;
    on_own_stack([&] {
        // A mapping of its own, so that the pages that are read do not stay resident.
        // An emulator translates only the first link, which breaks once the main thread has ended.
        const char* link = "/proc/self/exe";
        const ElfFile file = open_elf(access(link, F_OK) == 0 ? link : "/proc/thread-self/exe");
        facts = {has_lost_requests(file.get()), find_linked_allocator(file.get())};
    });
    return facts;
}

}  // namespace

HS_EXPORT const SymbolReader* heapscope_open_symbol_reader(MemoryReporter reporter,
                                                           OpenFile* open_file) {
    open_files_with(open_file);
    report_memory_to(reporter);
    static SymbolReader reader{describe,
                               visit_scopes,
                               unwind,
                               find_unloaded,
                               open_files,
                               examine_executable,
                               share_thread_local_storage(),
                               demangle,
                               list_recent_code,
                               read_ahead,
                               forget_debug_info};
    mallopt(M_ARENA_MAX, 1);
    elf_version(EV_CURRENT);
    start_unwinder();
    state = new State();
    state->code.refresh();
#if defined(HAVE_NATIVE_TRIGGERS)
    reader.patcher = make_patcher(state->code);
#endif
    return &reader;
}

}  // namespace heapscope::native
