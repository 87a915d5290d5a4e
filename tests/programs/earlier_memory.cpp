// Sets up blocks, mappings and threads, and then obeys one command a line. A test attaches to it in
// between, so all that it has set up is from before the attach.
#include <pthread.h>
#include <semaphore.h>
#include <sys/mman.h>

#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <initializer_list>
#include <string_view>

constexpr std::size_t entry_bytes = 1000;
constexpr std::size_t entries = 100;
constexpr std::size_t buffer_bytes = 64 << 10;
constexpr std::size_t stack_bytes = 256 << 10;
constexpr std::size_t ballast_bytes = 32 << 20;
constexpr std::size_t pool_size = 40;

struct Table {
    void** buckets;
};

struct Waiter {
    pthread_t id;
    sem_t may_end;
};

Table* small_table;
Table* large_table;
std::uintptr_t disguised_table;
thread_local Table* own_table;
thread_local void* own_entry;
void* volatile escape;
void* ballast[ballast_bytes / 4096];
void* large_blocks[8];
void* buffers[pool_size];
Waiter waiters[pool_size];
char* reserved;
sem_t work, done, may_churn;

[[gnu::noinline]] Table* make_table(std::size_t buckets) {
    return new Table{static_cast<void**>(std::calloc(buckets, sizeof(void*)))};
}

// Each expansion is a site of its own.
#define FILLER(name)                                         \
    [[gnu::noinline]] void name(Table* table) {              \
        for (std::size_t i = 0; i < entries; ++i) {          \
            table->buckets[i] = std::calloc(1, entry_bytes); \
        }                                                    \
    }
FILLER(fill_small)
FILLER(fill_large)
FILLER(fill_disguised)
FILLER(fill_local)
FILLER(fill_thread_local)

[[gnu::noinline]] void keep_in_thread_local() {
    own_entry = std::calloc(1, entry_bytes);
}

/// Frees the nodes, whose stale pointers stay, and forgets what they pointed to.
[[gnu::noinline]] void leak_payloads() {
    void** nodes[entries];
    for (void**& node : nodes) {
        node = static_cast<void**>(std::calloc(4, sizeof(void*)));
        escape = node[2] = std::calloc(1, entry_bytes);
        escape = node;
    }
    for (void** node : nodes) {
        std::free(node);
    }
    escape = nullptr;
}

/// There are more of them than an allocator's caches have stale pointers to.
[[gnu::noinline]] void leak_outright() {
    for (std::size_t i = 0; i < 100 * entries; ++i) {
        escape = std::calloc(1, 48);
    }
    escape = nullptr;
}

void* serve(void*) {
    Table* volatile local_table = make_table(entries);
    own_table = make_table(entries);
    for (;;) {
        sem_post(&done);
        while (sem_wait(&work) != 0) {
        }
        fill_local(local_table);
        fill_thread_local(own_table);
        keep_in_thread_local();
    }
}

/// Replaces the blocks at the ends of many short chains, so that it is mostly inside `malloc`.
void* churn(void*) {
    constexpr std::size_t chains = 5000;
    Table* volatile chain_table = make_table(chains);
    unsigned seed = 1;
    const auto random_bytes = [&] { return 16 + static_cast<std::size_t>(rand_r(&seed)) % 3000; };
    for (std::size_t i = 0; i < chains; ++i) {
        auto** node = static_cast<void**>(std::calloc(1, random_bytes()));
        *node = std::calloc(1, random_bytes());
        chain_table->buckets[i] = node;
    }
    sem_post(&done);
    while (sem_wait(&may_churn) != 0) {
    }
    for (;;) {
        auto** node = static_cast<void**>(chain_table->buckets[rand_r(&seed) % chains]);
        std::free(*node);
        *node = std::malloc(random_bytes());
    }
}

void* wait_for_end(void* waiter) {
    while (sem_wait(&static_cast<Waiter*>(waiter)->may_end) != 0) {
    }
    return nullptr;
}

[[gnu::noinline]] void start(Waiter& waiter) {
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, stack_bytes);
    sem_init(&waiter.may_end, 0, 0);
    pthread_create(&waiter.id, &attributes, wait_for_end, &waiter);
    pthread_attr_destroy(&attributes);
}

void join(Waiter& waiter) {
    sem_post(&waiter.may_end);
    pthread_join(waiter.id, nullptr);
}

[[gnu::noinline]] void* map_buffer() {
    void* buffer =
        mmap(nullptr, buffer_bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    return std::memset(buffer, 1, buffer_bytes);
}

[[gnu::noinline]] void commit_reserved() {
    mprotect(reserved, buffer_bytes, PROT_READ | PROT_WRITE);
    reserved[0] = 1;
}

[[gnu::noinline]] void grow_buffer() {
    buffers[2] = mremap(buffers[2], buffer_bytes, 3 * buffer_bytes, MREMAP_MAYMOVE);
}

void set_up() {
    small_table = make_table(entries);
    large_table = make_table(1 << 16);
    disguised_table = ~reinterpret_cast<std::uintptr_t>(make_table(entries));
    for (void*& block : ballast) {
        block = std::memset(std::malloc(4096), 1, 4096);
    }
    for (void*& block : large_blocks) {
        block = std::malloc(40 << 20);
    }
    for (std::size_t i = 0; i < pool_size; ++i) {
        buffers[i] = map_buffer();
        start(waiters[i]);
    }
    // This one has ended by the attach, and is joined after it.
    sem_post(&waiters[0].may_end);
    reserved =
        static_cast<char*>(mmap(nullptr, 1 << 30, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
    sem_init(&work, 0, 0);
    sem_init(&done, 0, 0);
    sem_init(&may_churn, 0, 0);
    for (const auto routine : {serve, churn, churn}) {
        pthread_t thread;
        pthread_create(&thread, nullptr, routine, nullptr);
        sem_wait(&done);
    }
}

[[gnu::noinline]] void obey(std::string_view command) {
    static std::size_t next = 0;
    if (command == "fill") {
        fill_small(small_table);
        fill_large(large_table);
        fill_disguised(reinterpret_cast<Table*>(~disguised_table));
        sem_post(&work);
        sem_wait(&done);
        leak_outright();
        leak_payloads();
    } else if (command == "turn" || command == "leak") {
        if (command == "turn") {
            munmap(buffers[next], buffer_bytes);
        }
        buffers[next] = map_buffer();
        join(waiters[next]);
        start(waiters[next]);
        next = (next + 1) % pool_size;
    } else if (command == "churn") {
        sem_post(&may_churn);
        sem_post(&may_churn);
    } else if (command == "change") {
        munmap(buffers[0], buffer_bytes);
        mremap(buffers[1], buffer_bytes, buffer_bytes / 2, 0);
        grow_buffer();
        buffers[3] = mmap(buffers[3], buffer_bytes, PROT_NONE,
                          MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0);
        commit_reserved();
        join(waiters[0]);
        join(waiters[1]);
    } else if (command == "free") {
        // The new mapping may well come where one of these blocks was.
        for (void* block : large_blocks) {
            std::free(block);
        }
        map_buffer();
    }
}

/// Removes the stale pointers from the stack.
[[gnu::noinline]] void scrub() {
    volatile char bytes[1 << 16];
    for (volatile char& byte : bytes) {
        byte = 0;
    }
}

int main() {
    set_up();
    char line[32] = "ready\n";
    do {
        obey({line, std::strlen(line) - 1});
        scrub();
        std::fputs(line, stdout);
        std::fflush(stdout);
    } while (std::fgets(line, sizeof line, stdin) != nullptr);
}
