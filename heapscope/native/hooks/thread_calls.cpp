#include "heapscope/native/hooks/thread_calls.h"

#include "heapscope/native/counting/mappings.h"
#include "heapscope/native/hooks/next.h"

namespace heapscope::native {
namespace {

using recorder::LockedMappings;
using recorder::MappingKind;

HS_NEXT(static_tls_info, "_dl_get_tls_static_info", void(std::size_t*, std::size_t*));

struct ThreadState {
    pthread_t id;
    /// The version of the table of mappings just after the stack was added.
    std::uint64_t version;
    bool is_joined_or_detached = false;
    bool has_ended = false;
    /// The start routine's argument, until the thread has read it.
    const void* argument = nullptr;
};

/// The threads by the ranges of their stacks. A `pthread_t` points into its thread's stack, so it
/// also serves as a key. The lock of the mappings protects this too.
constinit BuiltOnDemand<RangeMap<ThreadState>> threads;
constinit std::optional<pthread_key_t> end_key;

/// What a thread was created with. `pthread_getattr_np` would call the program's allocator.
struct Attributes {
    explicit Attributes(const pthread_attr_t* given) {
        pthread_attr_t defaults;
        pthread_attr_init(&defaults);
        const pthread_attr_t* attributes = given != nullptr ? given : &defaults;
        void* lowest = nullptr;
        int detach_state = 0;
        pthread_attr_getstack(attributes, &lowest, &stack_bytes);
        brings_stack = AddressRange::of(lowest, stack_bytes).end != 0;
        pthread_attr_getstacksize(attributes, &stack_bytes);
        pthread_attr_getdetachstate(attributes, &detach_state);
        is_detached = detach_state == PTHREAD_CREATE_DETACHED;
        pthread_attr_destroy(&defaults);
    }

    std::size_t stack_bytes = 0;
    bool is_detached = false;
    /// Such a stack is counted already, as a block or a mapping.
    bool brings_stack = false;
};

/// A new thread and its creator share this. Whichever comes first adds the stack to the table, so
/// that it is there for the next snapshot of either. The other one frees this.
template <typename Result>
struct Start {
    Result (*routine)(void*);
    void* argument;
    Attributes attributes;
    recorder::Mapper mapper;
    /// The session that `mapper` belongs to. Its site is not valid in a later one.
    std::uint32_t session = 0;
    bool is_added = false;
};

/// On amd64 a `pthread_t` points into the last page of its stack. On arm64 the thread-local
/// variables lie above it, so their size is added first.
AddressRange stack_of(pthread_t id, std::size_t bytes) {
    std::size_t bytes_above = 0;
#if !defined(__x86_64__)
    if (std::size_t alignment = 0; static_tls_info.get() != nullptr) {
        static_tls_info.get()(&bytes_above, &alignment);
    }
#endif
    const std::size_t page = host::page_bytes();
    const std::uintptr_t end = ((id + bytes_above) / page + 1) * page;
    return {end - bytes / page * page, end};
}

/// If the creator comes second, it must not read `id`, which the thread may have freed by then.
template <typename Result>
void register_stack(Start<Result>* start, const pthread_t* id, bool is_creator) {
    const LockedMappings mappings;
    if (std::exchange(start->is_added, true)) {
        if (auto thread = is_creator ? std::nullopt : threads->at(*id)) {
            thread->value.argument = nullptr;
            threads->erase(thread->range);
            threads->insert(thread->range, thread->value);
        }
        host::free_memory(start);
        return;
    }
    if (start->session != session_number()) {
        return;
    }
    const AddressRange stack = stack_of(*id, start->attributes.stack_bytes);
    mappings->map(stack, {MappingKind::stack, true, start->mapper});
    threads->erase(stack);
    threads->insert(stack, {.id = *id,
                            .version = mappings->version(),
                            .is_joined_or_detached = start->attributes.is_detached,
                            .argument = is_creator ? start->argument : nullptr});
}

enum class Event : std::uint8_t { ended, detached, joined };

/// `version` is that of the table from before the C library could reuse the stack for another
/// thread.
void update(pthread_t id, std::uint64_t version, Event event) {
    if (!end_key || !follows_mappings()) {
        return;
    }
    const LockedMappings mappings;
    auto thread = threads->at(id);
    if (!thread || thread->value.id != id || thread->value.version > version) {
        return;
    }
    threads->erase(thread->range);
    // The end of a thread from before an attach shows only when it is joined.
    thread->value.has_ended |= event != Event::detached;
    thread->value.is_joined_or_detached |= event != Event::ended;
    if (!thread->value.has_ended || !thread->value.is_joined_or_detached) {
        threads->insert(thread->range, thread->value);
        return;
    }
    // Another thread may have made a mapping there by now.
    mappings->table().for_each_in(thread->range, [&](const auto& entry) {
        if (entry.value.kind == MappingKind::stack) {
            mappings->unmap(entry.range.within(thread->range));
        }
    });
}

void on_thread_end(void* /*value*/) {
    update(pthread_self(), UINT64_MAX, Event::ended);
}

template <typename Result>
[[gnu::noinline]] Start<Result> begin_thread(void* argument) {
    auto* shared = static_cast<Start<Result>*>(argument);
    const Start<Result> start{shared->routine, shared->argument, shared->attributes};
    const pthread_t self = pthread_self();
    register_stack(shared, &self, false);
    const InContext set_up(Context::set_up);
    pthread_setspecific(*end_key, &end_key);
    return start;
}

template <typename Result>
Result run_thread(void* argument) {
    const Start<Result> start = begin_thread<Result>(argument);
    return start.routine(start.argument);
}

constinit std::atomic<bool> created_threads = false;

/// `real(routine, argument)` starts the thread and gives 0, or else fails.
template <typename Result, typename Real>
int create_thread(Caller caller, const pthread_t* id, Attributes attributes,
                  Result (*routine)(void*), void* argument, Real real) {
    ensure_started(caller.return_address);
    if (this_thread.context == Context::program) {
        created_threads = true;
    }
    Start<Result>* start = nullptr;
    if (const SessionUse use; end_key && follows_mappings() &&
                              this_thread.context == Context::program && !attributes.brings_stack) {
        start = create<Start<Result>>(Start<Result>{routine, argument, attributes,
                                                    mapper_of(caller, MappingKind::stack),
                                                    session_number()});
    }
    if (start == nullptr) {
        return real(routine, argument);
    }
    const int error = real(run_thread<Result>, start);
    if (error == 0) {
        register_stack(start, id, true);
        // Keep the argument alive until here, so that a scan for pointers finds it in this thread.
        asm volatile("" : : "g"(argument));
    } else {
        host::free_memory(start);
    }
    return error;
}

/// A stack is removed once its thread has ended and has also been joined or detached.
template <typename Real>
int join_or_detach(pthread_t id, Event event, Real real) {
    const std::uint64_t version = host::mappings().version();
    const int error = real();
    if (error == 0) {
        update(id, version, event);
    }
    return error;
}

}  // namespace

void follow_thread_ends() {
    if (pthread_key_t key{}; !end_key && the_settings->options.mappings &&
                             pthread_key_create(&key, on_thread_end) == 0) {
        end_key = key;
    }
}

void forget_thread_stacks() {
    const LockedMappings mappings;
    *threads = {};
}

void note_preexisting_thread(pthread_t id, AddressRange stack) {
    const LockedMappings mappings;
    if (!threads->first_in(stack)) {
        mappings->add_preexisting(stack, MappingKind::stack, true);
        threads->insert(stack, {.id = id, .version = 0});
    }
}

const void* argument_of_unstarted_thread(std::uintptr_t stack_pointer) {
    const LockedMappings mappings;
    const auto thread = threads->at(stack_pointer);
    return thread ? thread->value.argument : nullptr;
}

bool has_created_threads() {
    return created_threads;
}

HS_REPLACE(int, pthread_create,
           (pthread_t * id, const pthread_attr_t* attributes, void* (*routine)(void*),
            void* argument)) {
    HS_NEXT(next, "pthread_create",
            int(pthread_t*, const pthread_attr_t*, void* (*)(void*), void*));
    const KeptFrame kept;
    const auto real = [=](void* (*run)(void*), void* with) {
        return next.require()(id, attributes, run, with);
    };
    return create_thread(HS_CALLER, id, Attributes(attributes), routine, argument, real);
}

HS_REPLACE(int, thrd_create, (pthread_t * id, int (*routine)(void*), void* argument)) {
    HS_NEXT(next, "thrd_create", int(pthread_t*, int (*)(void*), void*));
    const KeptFrame kept;
    return create_thread(
        HS_CALLER, id, Attributes(nullptr), routine, argument,
        [=](int (*run)(void*), void* with) { return next.require()(id, run, with); });
}

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are lists
#define HS_JOINS_OR_DETACHES(name, event, parameters, arguments)                           \
    HS_REPLACE(int, name, parameters) {                                                    \
        HS_NEXT(next, #name, int parameters);                                              \
        return join_or_detach(id, Event::event, [=] { return next.require() arguments; }); \
    }
// NOLINTEND(bugprone-macro-parentheses)

HS_JOINS_OR_DETACHES(pthread_join, joined, (pthread_t id, void** result), (id, result))
HS_JOINS_OR_DETACHES(pthread_tryjoin_np, joined, (pthread_t id, void** result), (id, result))
HS_JOINS_OR_DETACHES(pthread_timedjoin_np, joined,
                     (pthread_t id, void** result, const timespec* deadline),
                     (id, result, deadline))
HS_JOINS_OR_DETACHES(pthread_clockjoin_np, joined,
                     (pthread_t id, void** result, clockid_t clock, const timespec* deadline),
                     (id, result, clock, deadline))
HS_JOINS_OR_DETACHES(pthread_detach, detached, (pthread_t id), (id))
HS_JOINS_OR_DETACHES(thrd_join, joined, (pthread_t id, int* result), (id, result))
HS_JOINS_OR_DETACHES(thrd_detach, detached, (pthread_t id), (id))

}  // namespace heapscope::native
