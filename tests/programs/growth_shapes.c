/* A simulation loop beside a 500 MB mesh, with one way of using memory:
 *     growth_shapes SHAPE STEPS [TURNS_OF_ARITHMETIC_IN_A_STEP]
 * Each shape allocates in a function of its own name. */
#include <stdlib.h>
#include <string.h>
#include <valgrind/heapscope.h>

enum { max_steps = 4096, noisy_sites = 8 };

static int steps;
static int turns;
static void* volatile kept;
static void* older[2 * max_steps];
static void* pool[max_steps];

static unsigned random_below(unsigned bound) {
    static unsigned long long state = 1;
    state = state * 6364136223846793005ULL + 1442695040888963407ULL;
    return (unsigned)(state >> 33) % bound;
}

static void creep(int step) {
    (void)step;
    kept = malloc(4);
}

/* Each depth of the recursion is a site. */
static void churn(int depth) {
    static void* buffers[noisy_sites];
    free(buffers[depth]);
    buffers[depth] = malloc(1 + random_below(1 << 20));
    if (depth + 1 < noisy_sites) {
        churn(depth + 1);
    }
}

static void noise(int step) {
    (void)step;
    churn(0);
}

static void creep_in_noise(int step) {
    noise(step);
    creep(step);
}

static void doubling(int step) {
    static int capacity;
    if (step == capacity) {
        capacity = capacity == 0 ? 1 : 2 * capacity;
        pool[0] = realloc(pool[0], 8 * (size_t)capacity);
    }
}

static void extend_older(int step) {
    older[0] = realloc(older[0], 1000 + 8 * (size_t)step);
}

static void every_tenth(int step) {
    if (step % 10 == 0) {
        kept = malloc(50);
    }
}

static void zero_bytes(int step) {
    (void)step;
    kept = malloc(0);
}

static void late(int step) {
    if (4 * step > 3 * steps) {
        kept = malloc(24);
    }
}

static void descend(unsigned depth) {
    if (depth == 0) {
        kept = malloc(16);
    } else if (random_below(2) == 0) {
        descend(depth - 1);
    } else {
        descend(depth / 2);
    }
}

static void many_stacks(int step) {
    (void)step;
    descend(24);
}

static void warm_up(int step) {
    if (2 * step < steps) {
        kept = malloc(4096);
    }
}

static void jump(int step) {
    if (step == 2 * steps / 3) {
        kept = malloc(1 << 20);
    }
}

static void last_buffer(int step) {
    if (step == steps - 1) {
        kept = malloc(1 << 20);
    }
}

static void sawtooth(int step) {
    const int period = steps / 3;
    for (int i = 0; step % period == 0 && i < period; ++i) {
        free(pool[i]);
        pool[i] = NULL;
    }
    pool[step % period] = malloc(100);
}

static void transfer(int step) {
    for (int i = 0; step == 0 && i < steps; ++i) {
        pool[i] = malloc(64);
    }
    free(pool[step]);
    pool[step] = malloc(64);
}

static void replacement(int step) {
    free(older[step]);
    older[step] = malloc(64);
}

static void another_size(int step) {
    free(older[step]);
    older[step] = malloc(48);
}

static void another_rate(int step) {
    if (step % 2 == 0) {
        free(older[step]);
    }
    kept = malloc(64);
}

#define SHAPE(name) \
    { #name, name }
static const struct {
    const char* name;
    void (*advance)(int step);
} shapes[] = {SHAPE(creep),        SHAPE(noise),       SHAPE(creep_in_noise), SHAPE(doubling),
              SHAPE(extend_older), SHAPE(every_tenth), SHAPE(zero_bytes),     SHAPE(late),
              SHAPE(many_stacks),  SHAPE(warm_up),     SHAPE(jump),           SHAPE(last_buffer),
              SHAPE(sawtooth),     SHAPE(transfer),    SHAPE(replacement),    SHAPE(another_size),
              SHAPE(another_rate)};

static void simulate(void (*advance)(int step)) {
    for (int i = 0; i < 2 * steps; ++i) {
        older[i] = malloc(64);
    }
    VALGRIND_START_MEM_RECORDING;
    kept = malloc(500 << 20);
    for (int step = 0; step < steps; ++step) {
        advance(step);
        for (volatile int turn = 0; turn < turns; ++turn) {
        }
        VALGRIND_TAKE_NAMED_SNAPSHOT("step");
    }
}

int main(int argc, char** argv) {
    steps = argc >= 3 ? atoi(argv[2]) : 0;
    turns = argc >= 4 ? atoi(argv[3]) : 0;
    for (size_t i = 0; steps >= 3 && steps <= max_steps && i < sizeof shapes / sizeof *shapes;
         ++i) {
        if (strcmp(argv[1], shapes[i].name) == 0) {
            simulate(shapes[i].advance);
            return 0;
        }
    }
    return 2;
}
