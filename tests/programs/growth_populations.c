/* A loop whose structures are full before recording starts:
 *     growth_populations KIND STEPS SEED
 * The snapshot comes first in each step. Each kind allocates in a function of its own name. */
#include <stdlib.h>
#include <string.h>
#include <valgrind/heapscope.h>

enum { filling_steps = 300, slots = 200, longest_life = 15 };

static unsigned long long state;
static void* volatile kept;
static void* held[slots];

static unsigned random_below(unsigned bound) {
    state = state * 6364136223846793005ULL + 1442695040888963407ULL;
    return (unsigned)(state >> 33) % bound;
}

static void cache(int step) {
    void** oldest = &held[(step + filling_steps) % slots];
    free(*oldest);
    *oldest = malloc(16 + random_below(240));
}

static void regrid(int step) {
    (void)step;
    for (int i = 0; i < 10; ++i) {
        void** patch = &held[random_below(slots / 2)];
        free(*patch);
        *patch = malloc(4000 + random_below(8000));
    }
}

static void free_within(void** block, int now, unsigned longest) {
    void** due = &held[(now + 1 + random_below(longest)) % slots];
    *block = *due;
    *due = block;
}

static void free_due(int now) {
    for (void* next; held[now % slots] != NULL; held[now % slots] = next) {
        next = *(void**)held[now % slots];
        free(held[now % slots]);
    }
}

/* About 20 births a step, which live for 8 steps on average. */
static void population(int step, int loses_one) {
    const int now = step + filling_steps;
    free_due(now);
    for (unsigned births = 1 + random_below(39); births > 0; --births) {
        void** block = malloc(64);
        if (!loses_one || births > 1) {
            free_within(block, now, longest_life);
        }
    }
}

static void mortals(int step) {
    population(step, 0);
}

static void survivors(int step) {
    population(step, step >= 0 && step % 2 == 0);
}

static void long_tail_block(int step, unsigned longest) {
    free_within(malloc(64), step + filling_steps, longest);
}

/* One line serves two callers. A few blocks of the first live far longer than the others. */
static void long_tail(int step) {
    free_due(step + filling_steps);
    for (unsigned births = random_below(20); births > 0; --births) {
        long_tail_block(step, 3U << random_below(7));
    }
    for (unsigned births = random_below(40); births > 0; --births) {
        long_tail_block(step, longest_life);
    }
}

static void checkpoints(int step) {
    if (step >= 0 && step % 10 == 9) {
        kept = malloc(1 << 20);
    }
}

static void history_copies(int step) {
    if (step >= 0) {
        kept = malloc(1000 * (size_t)(step + 1));
    }
}

#define KIND(name) \
    { #name, name }
static const struct {
    const char* name;
    void (*advance)(int step);
} kinds[] = {KIND(cache),     KIND(regrid),      KIND(mortals),       KIND(long_tail),
             KIND(survivors), KIND(checkpoints), KIND(history_copies)};

static void simulate(void (*advance)(int step), int steps) {
    for (int step = -filling_steps; step < steps; ++step) {
        if (step == 0) {
            VALGRIND_START_MEM_RECORDING;
        }
        if (step >= 0) {
            VALGRIND_TAKE_NAMED_SNAPSHOT("step");
        }
        advance(step);
    }
    VALGRIND_STOP_MEM_RECORDING;
}

int main(int argc, char** argv) {
    for (size_t i = 0; argc == 4 && i < sizeof kinds / sizeof *kinds; ++i) {
        if (strcmp(argv[1], kinds[i].name) == 0) {
            state = strtoull(argv[3], NULL, 10);
            simulate(kinds[i].advance, atoi(argv[2]));
            return 0;
        }
    }
    return 2;
}
