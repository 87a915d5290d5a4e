#include "heapscope/native/hooks/redirects.h"

#include "heapscope/base/text.h"
#include "heapscope/native/counting/events.h"
#include "heapscope/native/hooks/dynamic_object.h"
#include "heapscope/native/hooks/next.h"
#include "heapscope/native/object_extent.h"
#include "heapscope/native/triggers/triggers.h"

namespace heapscope::native {

// The linker marks the ends of a section.
[[gnu::visibility("hidden")]] extern Redirect first_redirect[] __asm__(
    "__start_heapscope_redirects");
[[gnu::visibility("hidden")]] extern Redirect end_of_redirects[] __asm__(
    "__stop_heapscope_redirects");

namespace {

struct KnownAllocator {
    Allocator allocator;
    /// A function that only this allocator has. Any library might have one named `mi_free`, say.
    std::string_view signature;
    std::string_view file_prefix;
};

constexpr std::array<KnownAllocator, 4> known_allocators{{
    {Allocator::jemalloc, "nallocx", "libjemalloc"},
    {Allocator::tcmalloc, "tc_version", "libtcmalloc"},
    {Allocator::mimalloc, "mi_version", "libmimalloc"},
    {Allocator::tbb, "scalable_msize", "libtbbmalloc"},
}};

// These change only under the loader's lock.
unsigned long long seen_loads = 0;
std::size_t objects_at_start = 0;
std::array<OncePerSession, known_allocators.size()> warnings_given;
bool are_begun = false;

/// Where the first copy of each allocator's library lies.
class Extent {
public:
    /// Only one thread at a time may call this. The range is empty while it changes.
    void set(AddressRange range) {
        if (begin_ != range.begin) {
            end_ = 0;
            begin_ = range.begin;
            end_ = range.end;
        }
    }

    /// The end is read before and after the beginning, so that both belong to the same range.
    bool contains(std::uintptr_t address) const {
        const std::uintptr_t end = end_;
        return AddressRange{begin_, end}.contains(address) && end_ == end;
    }

private:
    std::atomic<std::uintptr_t> begin_ = 0;
    std::atomic<std::uintptr_t> end_ = 0;
};
std::array<Extent, known_allocators.size()> extents;

std::span<Redirect> all_redirects() {
    return {&first_redirect[0], &end_of_redirects[0]};
}

/// The executable is left out, since it calls its own functions directly.
bool holds(const DynamicObject& object, const KnownAllocator& known) {
    return !object.path().empty() && object.find_function(known.signature) != nullptr;
}

/// Returns false for another library with the allocator linked in, whose calls are the program's.
bool is_only_allocator(const DynamicObject& object, const KnownAllocator& known) {
    return base_name(object.path()).starts_with(known.file_prefix);
}

template <typename Visit>
void for_each_function(const DynamicObject& library, const KnownAllocator& known, Visit visit) {
    for (Redirect& redirect : all_redirects()) {
        if (redirect.allocator == known.allocator) {
            if (const DynamicObject::Symbol* symbol = library.find_function(redirect.name)) {
                visit(redirect, *symbol);
            }
        }
    }
}

std::uintptr_t target_of(const Redirect& redirect) {
    return redirect.wrapper != nullptr ? redirect.wrapper() : redirect.real.load();
}

/// An allocator may have been unloaded, and another may have taken its place.
void find_bound_functions() {
    for (Redirect& redirect : all_redirects()) {
        redirect.is_bound = false;
    }
    for_each_object([](const dl_phdr_info& info) {
        const DynamicObject object(info);
        for (const KnownAllocator& known : known_allocators) {
            if (holds(object, known)) {
                for_each_function(object, known, [&](Redirect& redirect, const auto& symbol) {
                    redirect.is_bound |= object.address_of(symbol) == target_of(redirect);
                });
            }
        }
    });
}

void find_extents() {
    for (std::size_t index = 0; index < known_allocators.size(); ++index) {
        AddressRange found;
        find_object([&](const dl_phdr_info& info) {
            const DynamicObject object(info);
            if (is_only_allocator(object, known_allocators[index]) &&
                holds(object, known_allocators[index])) {
                found = extent_of(info);
            }
            return !found.empty();
        });
        extents[index].set(found);
    }
}

/// The wrapped function of `library` that the relocation names, or null.
const Redirect* redirect_for(const DynamicObject& user, const DynamicObject::Relocation& relocation,
                             const DynamicObject& library) {
    const auto found =
        std::ranges::find(all_redirects(), user.name_of(relocation), &Redirect::name);
    return found != all_redirects().end() && found->is_bound && library.contains(found->real)
               ? &*found
               : nullptr;
}

/// An allocator's calls of itself would otherwise be bound to the wrappers on first use.
void bind_inner_calls(const DynamicObject& library) {
    for (const DynamicObject::Relocation& relocation : library.call_relocations()) {
        const std::uintptr_t* slot = library.slot_of(relocation);
        const Redirect* redirect = slot != nullptr && library.contains(*slot)
                                       ? redirect_for(library, relocation, library)
                                       : nullptr;
        if (redirect != nullptr && *slot != redirect->real) {
            library.replace(slot, *slot, redirect->real);
        }
    }
}

struct Outcome {
    bool is_new = false;
    /// Another copy of the allocator has the wrappers.
    bool is_second_copy = false;
    bool is_refused = false;
};

Outcome redirect_library(const DynamicObject& library, const KnownAllocator& known) {
    Outcome outcome;
    Vector<Rebinding> rebindings;
    for_each_function(library, known, [&](Redirect& redirect, const DynamicObject::Symbol& symbol) {
        if (std::exchange(redirect.is_bound, true)) {
            outcome.is_second_copy |= library.address_of(symbol) != target_of(redirect) &&
                                      ELF64_ST_BIND(symbol.st_info) != STB_WEAK;
            return;
        }
        outcome.is_new = true;
        redirect.real = library.address_of(symbol);
        rebindings.push_back({redirect.name, redirect.real, target_of(redirect)});
    });
    if (outcome.is_new) {
        outcome.is_refused |= !rebind_definitions(library, rebindings);
        for_each_object([&](const dl_phdr_info& info) {
            const DynamicObject user(info);
            if (user.path() == library.path() && is_only_allocator(library, known)) {
                bind_inner_calls(library);
            } else {
                outcome.is_refused |= !rebind_references(user, rebindings);
            }
        });
    }
    return outcome;
}

enum class Moment : std::uint8_t { loading, exit };

/// Why some of the library's blocks are not counted; empty if all are.
std::string_view problem_of(Outcome outcome, Moment moment, bool was_there_at_start) {
    if (outcome.is_refused) {
        return "the system does not let heapscope change its symbols. Leave out --native.";
    }
    // Of two copies that the program starts with, the first hides the second.
    if (outcome.is_second_copy && !was_there_at_start) {
        return "another copy of that allocator was loaded first. Make the program use one copy.";
    }
    if (outcome.is_new && moment == Moment::exit) {
        return "heapscope did not see it being loaded, as in a program built with -pg. Name it in "
               "LD_PRELOAD, or link the program with it.";
    }
    return {};
}

using Warnings = std::array<TextBuffer, known_allocators.size()>;

void redirect_libraries(Moment moment, Warnings& warnings) {
    find_bound_functions();
    find_extents();
    std::size_t count = 0;
    for_each_object([&](const dl_phdr_info& info) {
        const bool was_there_at_start = ++count <= objects_at_start || objects_at_start == 0;
        const DynamicObject object(info);
        for (std::size_t index = 0; index < known_allocators.size(); ++index) {
            const KnownAllocator& known = known_allocators[index];
            const std::string_view problem =
                problem_of(holds(object, known) ? redirect_library(object, known) : Outcome{},
                           moment, was_there_at_start);
            if (!problem.empty() && warnings_given[index].take()) {
                warnings[index] << "what the program takes from the allocator in "
                                << OneLine{object.path()} << " is not counted, because " << problem;
            }
        }
    });
    objects_at_start = objects_at_start != 0 ? objects_at_start : count;
}

void look_for_allocators(Moment moment) {
    const KeptErrno kept;
    Warnings warnings;
    find_object([&](const dl_phdr_info& first) {
        if ((is_preloaded() || are_begun) &&
            std::exchange(seen_loads, first.dlpi_adds) != first.dlpi_adds) {
            redirect_libraries(moment, warnings);
        }
        return true;
    });
    for (const TextBuffer& warning : warnings) {
        if (!warning.empty()) {
            ensure_started();
            warn("uncounted-allocator", warning.view());
        }
    }
}

}  // namespace

void redirect_allocators() {
    look_for_allocators(Moment::loading);
}

void begin_redirects() {
    seen_loads = objects_at_start = 0;
    are_begun = true;
    redirect_allocators();
}

void end_redirects(Vector<Rebinding>& done) {
    are_begun = false;
    for (const Redirect& redirect : all_redirects()) {
        if (redirect.is_bound) {
            done.push_back({redirect.name, redirect.real, target_of(redirect)});
        }
    }
}

void on_object_loaded() {
    redirect_allocators();
    if (const SessionUse use; is_counting()) {
        patch_new_objects();
    }
}

void check_for_missed_allocators() {
    look_for_allocators(Moment::exit);
}

std::optional<Allocator> allocator_at(const void* code) {
    for (std::size_t index = 0; index < known_allocators.size(); ++index) {
        if (extents[index].contains(reinterpret_cast<std::uintptr_t>(code))) {
            return known_allocators[index].allocator;
        }
    }
    return std::nullopt;
}

/// Every object's start-up code calls this hook of gprof, if it exists, after the loader has bound
/// the object and before its constructors run. So no block is missed, at the start or in `dlopen`.
HS_REPLACE(void, __gmon_start__, ()) {
    on_object_loaded();
}

}  // namespace heapscope::native
