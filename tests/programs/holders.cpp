// Blocks that are held in known ways, or lost. Each scenario ends with an inspection.
#include <fcntl.h>
#include <malloc.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <fstream>
#include <functional>
#include <list>
#include <map>
#include <memory>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include <valgrind/valgrind.h>

#include "scenario.h"

const auto page = static_cast<std::size_t>(getpagesize());
constexpr std::size_t mebibyte = 1 << 20;

/// Calls leave copies of their pointers on the stack and in registers.
void wipe_stack() {
    std::array<char, 1 << 16> bytes{};
    keep(bytes.data());
    free(keep(malloc(1)));
}

void inspect() {
    VALGRIND_INSPECT_HEAP;
}

void inspect_after(void (*build)()) {
    build();
    wipe_stack();
    inspect();
}

void* make_payload(std::size_t bytes = 1000) {
    return calloc(bytes, 1);
}

void* make_other(std::size_t bytes = 300) {
    return calloc(bytes, 1);
}

void** map_pages(std::size_t bytes, int flags = MAP_PRIVATE | MAP_ANONYMOUS, int file = -1) {
    void* pages = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, flags, file, 0);
    REQUIRE(pages != MAP_FAILED);
    return static_cast<void**>(pages);
}

struct Solver {
    virtual ~Solver() = default;
    std::vector<void*> history;
};

struct Simulation {
    std::unique_ptr<Solver> solver = std::make_unique<Solver>();
};

struct Ring {
    std::shared_ptr<Ring> next;
    void* payload = make_payload();
};

std::shared_ptr<Ring> make_ring() {
    return std::make_shared<Ring>();
}

Simulation* simulation;
std::function<void()> callback;
std::list<void*> queue;
std::map<int, void*> table;
void* first;
void* second;
void* third;
void** long_list;

void set_up() {
    simulation = new Simulation;
    simulation->solver->history.reserve(10);
}

void member() {
    set_up();
    VALGRIND_START_MEM_RECORDING;
    inspect_after([] {
        for (int step = 0; step < 10; ++step) {
            simulation->solver->history.push_back(make_payload());
        }
    });
}

void lambda() {
    inspect_after([] {
        callback = [kept = std::shared_ptr<void>(make_payload(), free)] { keep(kept.get()); };
    });
}

void containers() {
    inspect_after([] {
        for (int i = 0; i < 200; ++i) {
            queue.push_back(make_payload());
            // The nodes of one tree come from two sites.
            if (i % 3 == 0) {
                table[i] = make_other();
            } else {
                table.emplace(i, make_other());
            }
        }
    });
}

void dropped() {
    inspect_after([] {
        *static_cast<void**>(make_other()) = make_payload();
        // A short string points into itself.
        keep(new std::string("short"));
        keep(new std::list<int>);
    });
}

template <int length>
void ring() {
    inspect_after([] {
        const std::shared_ptr<Ring> start = make_ring();
        start->next = start;
        for (int i = 1; i < length; ++i) {
            const std::shared_ptr<Ring> added = make_ring();
            added->next = std::exchange(start->next, added);
        }
    });
}

void ring_of_one() {
    ring<1>();
}

void ring_of_five() {
    ring<5>();
}

void start_before_inside() {
    inspect_after([] {
        // The pointer to the start is the longer way.
        void* payload = make_payload();
        first = static_cast<char*>(payload) + 8;
        second = make_other();
        *static_cast<void**>(second) = payload;
    });
}

void inside_only() {
    inspect_after([] { first = static_cast<char*>(make_payload()) + 999; });
}

void past_the_end() {
    inspect_after([] { first = static_cast<char*>(make_payload()) + 1000; });
}

void name_before_stray_word() {
    first = static_cast<char*>(make_payload()) + 8;
    auto** unnamed = static_cast<char**>(keep(alloca(sizeof first)));
    *unnamed = static_cast<char*>(first) - 8;
    inspect();
}

void two_owners() {
    inspect_after([] {
        auto** both = static_cast<void**>(make_other());
        both[0] = make_payload(5000);
        first = make_payload(70000);
        *static_cast<void**>(first) = both;
        second = both;
        third = make_payload(200);
    });
}

void in_mappings() {
    inspect_after([] {
        map_pages(page)[3] = make_payload();
        map_pages(page, MAP_SHARED | MAP_ANONYMOUS)[3] = make_other();
    });
}

void in_freed_memory() {
    inspect_after([] {
        for (const std::size_t bytes : {64U, 2000U, 100000U}) {
            auto** holder = static_cast<void**>(malloc(bytes));
            holder[5] = make_payload();
            // The head of glibc's next chunk begins in the last word of this block.
            keep(make_other(24));
            free(keep(holder));
        }
    });
}

void leave_deep_in_stack() {
    std::array<void*, 20000> words{};
    words[10] = make_payload();
    keep(words.data());
}

void on_dead_stacks() {
    // This splits the stack's mapping.
    REQUIRE(madvise(static_cast<char*>(__builtin_frame_address(0)) -
                        reinterpret_cast<std::size_t>(__builtin_frame_address(0)) % page,
                    page, MADV_DONTDUMP) == 0);
    leave_deep_in_stack();
    inspect_after([] { std::thread(leave_deep_in_stack).join(); });
}

void specific_value() {
    inspect_after([] {
        pthread_key_t key{};
        pthread_key_create(&key, nullptr);
        pthread_setspecific(key, make_payload());
    });
}

std::size_t resident_pages(void* memory, std::size_t bytes) {
    std::vector<unsigned char> pages(bytes / page);
    REQUIRE(mincore(memory, bytes, pages.data()) == 0);
    return static_cast<std::size_t>(std::count(pages.begin(), pages.end(), 1));
}

/// Frees a block that is full of pointers to another, which nothing else points to.
void free_pointers(std::size_t bytes) {
    auto** pointers = static_cast<void**>(malloc(bytes));
    std::fill_n(pointers, bytes / sizeof(void*), make_payload());
    free(keep(pointers));
}

void reused_memory() {
    inspect_after([] {
        const auto bytes = static_cast<std::size_t>(atol(scenario_arguments[2]));
        free_pointers(bytes);
        first = malloc(bytes);
        second = calloc(8, 1);
        free_pointers(4 * bytes);
        second = realloc(second, 4 * bytes);
    });
}

void new_blocks_intact() {
    auto* untouched = static_cast<char*>(first = malloc(65 * mebibyte));
    REQUIRE(resident_pages(untouched + 4 * mebibyte - reinterpret_cast<std::size_t>(first) % page,
                           56 * mebibyte) == 0);
    inspect_after([] {
        // The pointer lies past the size that was asked for.
        auto** small = static_cast<void**>(malloc(1));
        small[malloc_usable_size(small) / sizeof(void*) - 1] = make_payload();
        third = realloc(small, 5000);
    });
}

void hazards() {
    // A block with a guard page in its middle, and a pointer behind that.
    auto** guarded = static_cast<void**>(first = aligned_alloc(page, 3 * page));
    memset(first, 0, 3 * page);
    guarded[2 * page / sizeof first] = make_payload();
    REQUIRE(mprotect(static_cast<char*>(first) + page, page, PROT_NONE) == 0);

    for (const int sharing : {MAP_SHARED, MAP_PRIVATE}) {
        const int file = open("mapped", O_RDWR | O_CREAT, 0600);
        REQUIRE(ftruncate(file, 16 * page) == 0);
        memset(map_pages(16 * page, sharing, file), 1, 16 * page);
        REQUIRE(ftruncate(file, 0) == 0);
    }

    void** untouched = map_pages(64 * mebibyte);
    REQUIRE(madvise(untouched, 64 * mebibyte, MADV_NOHUGEPAGE) == 0);
    untouched[32 * mebibyte / sizeof first] = make_other();
    second = aligned_alloc(page, 64 * mebibyte);
    const std::size_t before = resident_pages(second, 64 * mebibyte);
    wipe_stack();
    inspect();
    REQUIRE(resident_pages(untouched, 64 * mebibyte) == 1);
    REQUIRE(resident_pages(second, 64 * mebibyte) == before);
}

void hold_below_coroutine(ucontext_t* coroutine) {
    void* volatile suspended = make_payload();
    wipe_stack();
    ucontext_t scheduler;
    coroutine->uc_link = &scheduler;
    makecontext(coroutine, inspect, 0);
    swapcontext(&scheduler, coroutine);
    free(suspended);
}

void coroutine_in_local_array() {
    std::array<char, 1 << 16> stack{};
    ucontext_t coroutine;
    getcontext(&coroutine);
    coroutine.uc_stack = {.ss_sp = stack.data(), .ss_size = stack.size()};
    hold_below_coroutine(&coroutine);
}

void* inspect_in_thread(void* /*argument*/) {
    inspect();
    return nullptr;
}

void beside_own_stack() {
    void** pages = map_pages(2 * mebibyte, MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK);
    pages[1000] = make_payload();
    wipe_stack();
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstack(&attributes, pages + mebibyte / sizeof(void*), mebibyte);
    pthread_t thread{};
    pthread_create(&thread, &attributes, inspect_in_thread, nullptr);
    pthread_join(thread, nullptr);
}

void beside_declared_block() {
    inspect_after([] {
        void** pool = map_pages(page);
        pool[0] = make_payload();
        VALGRIND_MALLOCLIKE_BLOCK(pool + 16, 16, 0, 0);
    });
}

void in_frozen_shared_memory() {
    inspect_after([] {
        void** pages = map_pages(page, MAP_SHARED | MAP_ANONYMOUS);
        pages[3] = make_payload();
        REQUIRE(mprotect(pages, page, PROT_READ) == 0);
    });
}

void short_of_memory() {
    std::size_t pages = 0;
    std::ifstream("/proc/self/statm") >> pages;
    const rlim_t bytes = pages * page + static_cast<rlim_t>(atol(scenario_arguments[2])) * mebibyte;
    const rlimit limit{bytes, bytes};
    REQUIRE(setrlimit(RLIMIT_AS, &limit) == 0);
    inspect();
}

void forked_child() {
    map_pages(2 * page, MAP_SHARED | MAP_ANONYMOUS)[0] = &first;
    first = make_payload();
    if (fork() == 0) {
        inspect_after([] { second = make_other(); });
        _exit(0);
    }
    wait(nullptr);
}

void list_of_given_length() {
    inspect_after([] {
        for (long left = atol(scenario_arguments[2]); left > 0; --left) {
            auto** node = static_cast<void**>(make_payload(32));
            node[0] = std::exchange(long_list, node);
            memcpy(&node[1], "a secret of the user's", 23);
        }
    });
}

void creep_without_steps() {
    for (int step = 0; step < 200; ++step) {
        queue.push_back(make_payload());
        free(make_other(100'000));
        usleep(5000);
    }
    std::for_each(queue.begin(), queue.end(), free);
}

template <int number>
void* one_of_many;

template <int... numbers>
void fill(std::integer_sequence<int, numbers...> /*all*/) {
    int bytes = 100;
    for (void** variable : {&one_of_many<numbers>...}) {
        *variable = make_payload(++bytes);
    }
}

void many_roots() {
    inspect_after([] { fill(std::make_integer_sequence<int, 300>()); });
}

SCENARIOS_MAIN(SCENARIO(member), SCENARIO(lambda), SCENARIO(containers), SCENARIO(dropped),
               SCENARIO(ring_of_one), SCENARIO(ring_of_five), SCENARIO(start_before_inside),
               SCENARIO(inside_only), SCENARIO(past_the_end), SCENARIO(name_before_stray_word),
               SCENARIO(two_owners), SCENARIO(in_mappings), SCENARIO(in_freed_memory),
               SCENARIO(on_dead_stacks), SCENARIO(specific_value), SCENARIO(reused_memory),
               SCENARIO(new_blocks_intact), SCENARIO(hazards), SCENARIO(coroutine_in_local_array),
               SCENARIO(beside_own_stack), SCENARIO(beside_declared_block),
               SCENARIO(in_frozen_shared_memory), SCENARIO(short_of_memory), SCENARIO(forked_child),
               SCENARIO(list_of_given_length), SCENARIO(creep_without_steps), SCENARIO(many_roots))
