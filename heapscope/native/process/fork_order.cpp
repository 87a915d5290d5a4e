#include "heapscope/native/process/fork_order.h"

#include <gnu/libc-version.h>

#include <algorithm>
#include <atomic>

#include "heapscope/native/hooks/dynamic_object.h"
#include "heapscope/native/system.h"

namespace heapscope::native {
namespace {

using Handler = void (*)();

/// glibc's list of fork handlers since 2.28. An entry begins with its three handlers. The initial
/// array follows this header, and each growth adds half the capacity plus one.
struct HandlerList {
    std::size_t count;
    std::size_t capacity;
    Handler* entries;
};
constexpr std::array<std::size_t, 2> possible_entry_words{4, 5};
constexpr std::size_t first_capacity = 48;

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

bool is_shaped_like_list(const HandlerList& candidate) {
    constexpr std::size_t most_capacity = 1 << 20;
    std::size_t capacity = first_capacity;
    while (capacity < std::min(candidate.capacity, most_capacity)) {
        capacity += capacity / 2 + 1;
    }
    const bool has_first_room = static_cast<const void*>(candidate.entries) == &candidate + 1;
    return candidate.capacity == capacity && candidate.count <= capacity &&
           has_first_room == (capacity == first_capacity) &&
           reinterpret_cast<std::uintptr_t>(candidate.entries) % sizeof(Handler) == 0;
}

/// The candidate is any three words of the C library's data.
bool holds(const HandlerList& candidate, const ForkHandlers& handlers) {
    if (!is_shaped_like_list(candidate)) {
        return false;
    }
    ReadablePages readable;
    for (const std::size_t words : possible_entry_words) {
        for (std::size_t index = 0; index < candidate.count; ++index) {
            const Handler* entry = candidate.entries + index * words;
            if (!readable.contains(reinterpret_cast<std::uintptr_t>(entry)) ||
                !readable.contains(reinterpret_cast<std::uintptr_t>(entry + 2))) {
                break;
            }
            if (entry != &handlers.before && entry[0] == handlers.before &&
                entry[1] == handlers.in_parent && entry[2] == handlers.in_child) {
                return true;
            }
        }
    }
    return false;
}

}  // namespace

bool find_fork_handlers(const ForkHandlers& registered, const ForkHandlers& innermost) {
    registered_before = registered.before;
    own = innermost;
    with_object_at(gnu_get_libc_version(), [&](const DynamicObject& library) {
        library.for_each_writable_segment([&](std::span<const std::uintptr_t> data) {
            for (std::size_t at = 0; at + 3 <= data.size() && list == nullptr; ++at) {
                const auto* candidate = reinterpret_cast<const HandlerList*>(&data[at]);
                list = holds(*candidate, registered) ? candidate : nullptr;
            }
        });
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
