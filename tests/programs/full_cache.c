/* A cache that is full before anyone attaches, and replaces entries in each round.

       full_cache SIZES EVICTION LEAK [SEED]

   SIZES     fixed, varied, long-tailed, or two that alternate
   EVICTION  oldest or random
   LEAK      none; beside: blocks of like size from another function; inside: entries that are
             evicted but not freed; buffer: one block that grows; mapping: whole pages

   Each line of input is a command: a number of rounds to run, or `fork`, after which the child
   takes the commands. The answer is the pid, and the bytes that have leaked so far. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum { capacity = 20000, per_round = 300, leaks_per_round = 6, regions = 200, page = 4096 };

static const char *sizes, *eviction, *leak;
static struct {
    void* block;
    size_t size;
} entries[capacity];
static void* region_pool[regions];
static size_t leaked;
void* volatile kept;

static int is(const char* choice, const char* name) {
    return strcmp(choice, name) == 0;
}

static size_t draw_size(void) {
    static int turn;
    if (is(sizes, "varied")) {
        return 20 + random() % 1500;
    }
    if (is(sizes, "long-tailed")) {
        return 20 + 400000 / (20 + random() % 5000);
    }
    return is(sizes, "two") && turn++ % 2 ? 3000 : 100;
}

static void insert_entry(size_t slot) {
    entries[slot].size = draw_size();
    entries[slot].block = malloc(entries[slot].size);
}

static void remember_request(void) {
    kept = malloc(98);
    leaked += 98;
}

static void append_to_log(void) {
    static void* log;
    log = realloc(log, leaked += 500);
}

static void* map_region(void) {
    return mmap(NULL, 4 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

static void map_scratch(void) {
    kept = mmap(NULL, page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    leaked += page;
}

static void run_round(void) {
    static size_t oldest, rounds;
    for (int i = 0; i < per_round; ++i) {
        const size_t slot = (is(eviction, "oldest") ? oldest++ : (size_t)random()) % capacity;
        const int is_leaks_turn = i % (per_round / leaks_per_round) == 0;
        if (is_leaks_turn && is(leak, "inside")) {
            leaked += entries[slot].size;
        } else {
            free(entries[slot].block);
        }
        insert_entry(slot);
        if (is_leaks_turn && is(leak, "beside")) {
            remember_request();
        }
    }
    void** region = &region_pool[rounds++ % regions];
    munmap(*region, 4 * page);
    *region = map_region();
    if (is(leak, "buffer")) {
        append_to_log();
    } else if (is(leak, "mapping")) {
        map_scratch();
    }
}

int main(int argc, char** argv) {
    if (argc < 4) {
        return 2;
    }
    sizes = argv[1];
    eviction = argv[2];
    leak = argv[3];
    srandom(argc > 4 ? atoi(argv[4]) : 1);
    for (size_t slot = 0; slot < capacity; ++slot) {
        insert_entry(slot);
    }
    for (int i = 0; i < regions; ++i) {
        region_pool[i] = map_region();
    }
    for (char line[32]; fgets(line, sizeof line, stdin) != NULL;) {
        if (is(line, "fork\n") && fork() != 0) {
            return wait(NULL) < 0;
        }
        for (int rounds = atoi(line); rounds > 0; --rounds) {
            run_round();
        }
        printf("%d %zu\n", (int)getpid(), leaked);
        fflush(stdout);
    }
    return 0;
}
