#include "heapscope/native/process/fork_order.h"

#include <gnu/libc-version.h>

#include <algorithm>
#include <atomic>

#include "heapscope/native/hooks/dynamic_object.h"
#include "heapscope/native/system.h"

namespace heapscope::native {
namespace {

using Handler = void (*)();

/// As glibc has it since 2.28. An entry begins with its three handlers, and has one or two more
/// words.
struct HandlerList {
    std::size_t count;
    std::size_t capacity;
    Handler* entries;
};
constexpr std::size_t most_entry_words = 5;
constexpr std::size_t least_capacity = 48;
constexpr std::size_t most_capacity = 1 << 20;

constinit const HandlerList* list = nullptr;
constinit Handler registered_before = nullptr;
constinit ForkHandlers own{};
constinit ForkHandlers displaced{};

void call(Handler handler) {
    if (handler != nullptr) {
        handler();
    }
}

constexpr ForkHandlers both{[] {
                                call(displaced.before);
                                own.before();
                            },
                            [] {
                                own.in_parent();
                                call(displaced.in_parent);
                            },
                            [] {
                                own.in_child();
                                call(displaced.in_child);
                            }};

/// The candidate is any three words of the C library's data.
bool holds(const HandlerList candidate, const ForkHandlers& handlers) {
    if (candidate.capacity < least_capacity || candidate.capacity > most_capacity ||
        candidate.count == 0 || candidate.count > candidate.capacity ||
        reinterpret_cast<std::uintptr_t>(candidate.entries) % sizeof(Handler) != 0) {
        return false;
    }
    ReadablePages readable;
    const std::span words(candidate.entries, candidate.count * most_entry_words);
    const std::array wanted{handlers.before, handlers.in_parent, handlers.in_child};
    const auto end = std::ranges::find_if(words, [&](const Handler& word) {
        return !readable.contains(reinterpret_cast<std::uintptr_t>(&word));
    });
    return std::search(words.begin(), end, wanted.begin(), wanted.end()) != end;
}

}  // namespace

bool find_fork_handlers(const ForkHandlers& registered, const ForkHandlers& innermost) {
    registered_before = registered.before;
    own = innermost;
    with_object_at(gnu_get_libc_version(), [&](const DynamicObject& library) {
        const std::span<const std::uintptr_t> data = library.writable_words();
        for (std::size_t at = 0; at + 3 <= data.size() && list == nullptr; ++at) {
            const auto* candidate = reinterpret_cast<const HandlerList*>(&data[at]);
            list = holds(*candidate, registered) ? candidate : nullptr;
        }
    });
    return list != nullptr;
}

bool keep_fork_handlers_innermost() {
    static constinit std::atomic<bool> is_busy = false;
    if (list == nullptr) {
        return false;
    }
    Handler* first = list->entries;
    while (first[0] != registered_before && std::atomic_ref(first[0]).load() != both.before) {
        if (is_busy.exchange(true)) {
            nap(10);
            continue;
        }
        if (first[0] != both.before) {
            displaced = {first[0], first[1], first[2]};
            // In this order, a fork that is under way never locks without unlocking.
            std::atomic_ref(first[2]).store(both.in_child);
            std::atomic_ref(first[1]).store(both.in_parent);
            std::atomic_ref(first[0]).store(both.before);
        }
        is_busy = false;
    }
    return first[0] == registered_before;
}

}  // namespace heapscope::native
