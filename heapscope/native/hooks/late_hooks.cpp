#include "heapscope/native/hooks/late_hooks.h"

#include <dlfcn.h>

#include "heapscope/base/immortal.h"
#include "heapscope/base/text.h"
#include "heapscope/native/hooks/next.h"
#include "heapscope/native/hooks/rebinding.h"
#include "heapscope/native/hooks/redirects.h"
#include "heapscope/native/process/descriptor_gate.h"
#include "heapscope/native/process/environment.h"
#include "heapscope/native/system.h"
#include "heapscope/protocol/native.h"

namespace heapscope::native {
namespace {

using Work = void (*)();

constinit BuiltOnDemand<Vector<Rebinding>> hooks;
constinit Work locked_work = nullptr;
constinit bool are_installed = false;

/// No object may be half relocated while its read-only pages are changed, so the loader's main lock
/// is needed. No function offers that, but `dlsym` holds it while it resolves an indirect function.
void with_loader_locked(Work work) {
    locked_work = work;
    [[maybe_unused]] const void* result = dlsym(RTLD_DEFAULT, "heapscope_run_locked_work");
}

void list_hooks() {
    hooks->clear();
    with_object_at(&hooks, [](const DynamicObject& own) {
        own.for_each_function([&](std::string_view name, const DynamicObject::Symbol& symbol) {
            const auto real = reinterpret_cast<std::uintptr_t>(find_next(name.data()));
            // The macros have a weak reference to this one, which is null without the profiler.
            if (real != 0 || name == "heapscope_native_request") {
                hooks->push_back({name, real, own.address_of(symbol)});
            }
        });
    });
    clear_loader_error();
}

/// Programs also keep the allocator's functions in variables, such as libxml2's `xmlFree`. So does
/// the loader, whose frees show when code is unloaded.
bool rebind_allocator_variables(const DynamicObject& object, std::span<const Rebinding> all) {
    constexpr std::string_view names[] = {"malloc", "calloc", "realloc", "free"};
    Vector<Rebinding> basic;
    for (const Rebinding& hook : all) {
        if (std::ranges::count(names, hook.name) != 0) {
            basic.push_back(hook);
        }
    }
    return rebind_variables(object, basic);
}

bool rebind_everywhere() {
    bool is_done = true;
    for (const auto rebind : {rebind_definitions, rebind_references, rebind_allocator_variables}) {
        for_each_object([&](const dl_phdr_info& info) {
            const DynamicObject object(info);
            is_done &=
                object.contains(reinterpret_cast<std::uintptr_t>(&hooks)) || rebind(object, *hooks);
        });
    }
    return is_done;
}

void undo_hooks() {
    end_redirects(*hooks);
    for (Rebinding& hook : *hooks) {
        hook = hook.reversed();
    }
    rebind_everywhere();
    hooks->clear();
    are_installed = false;
}

}  // namespace

extern "C" [[gnu::used]] Work heapscope_resolve_locked_work() {
    if (locked_work != nullptr) {
        std::exchange(locked_work, nullptr)();
    }
    return [] {};
}

HS_EXPORT void heapscope_run_locked_work() __attribute__((ifunc("heapscope_resolve_locked_work")));

void follow_loading(TextBuffer& cause) {
    TextBuffer path = TextBuffer::of(folder_of(library_path()), protocol::load_hook_library_name);
    const MakingDescriptor gate;
    void* library = dlopen(path.c_str(), RTLD_NOW | RTLD_GLOBAL);
    void* handler = library != nullptr ? dlsym(library, "heapscope_load_handler") : nullptr;
    if (handler == nullptr) {
        cause << "it cannot load a part of heapscope: " << dlerror();
        return;
    }
    *static_cast<void (**)()>(handler) = on_object_loaded;
}

bool install_hooks() {
    with_loader_locked([] {
        list_hooks();
        begin_redirects();
        are_installed = rebind_everywhere();
        if (!are_installed) {
            undo_hooks();
        }
    });
    return are_installed;
}

void repeat_hooks() {
    if (are_installed) {
        with_loader_locked([] { rebind_everywhere(); });
    }
}

void remove_hooks() {
    if (are_installed) {
        with_loader_locked(undo_hooks);
    }
}

}  // namespace heapscope::native
