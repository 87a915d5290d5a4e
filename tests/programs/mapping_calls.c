/* Maps memory and starts threads in many ways, with a snapshot after each change. */
#define _GNU_SOURCE
#include <errno.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <threads.h>
#include <unistd.h>

#include "scenario.h"

enum { unit = 64 << 10, usable = PROT_READ | PROT_WRITE, anonymous = MAP_PRIVATE | MAP_ANONYMOUS };

#define STEP VALGRIND_TAKE_NAMED_SNAPSHOT

static char* map_first(size_t bytes) {
    return mmap(NULL, bytes, usable, anonymous, -1, 0);
}

static char* map_over(char* at, size_t bytes, int protection) {
    return mmap(at, bytes, protection, anonymous | MAP_FIXED, -1, 0);
}

static char* reserve(size_t bytes) {
    return mmap(NULL, bytes, PROT_NONE, anonymous | MAP_NORESERVE, -1, 0);
}

static void commit(char* at, size_t bytes) {
    REQUIRE(mprotect(at, bytes, usable) == 0);
}

static char* resize(char* old, size_t old_bytes, size_t bytes) {
    return mremap(old, old_bytes, bytes, MREMAP_MAYMOVE);
}

static void move_break(long bytes) {
    REQUIRE(sbrk(bytes) != (void*)-1);
}

static void ranges(void) {
    char* area = map_first(10 * unit - 1);
    STEP("whole pages");
    munmap(area + 2 * unit, unit);
    STEP("hole");
    map_over(area + unit, 3 * unit, usable);
    STEP("overlap");
    mprotect(area + 5 * unit, unit, PROT_READ);
    STEP("read only");
    mprotect(area + 9 * unit, unit, PROT_NONE);
    STEP("guard");
    errno = 0;
    REQUIRE(munmap(area + 1, unit) != 0 && errno == EINVAL);
    REQUIRE(mmap(NULL, 0, usable, anonymous, -1, 0) == MAP_FAILED);
    REQUIRE(mremap(area, unit, 2 * unit, 0) == MAP_FAILED && errno == ENOMEM);
    STEP("failures");
    REQUIRE(mmap(area, unit, usable, MAP_SHARED | MAP_ANONYMOUS | MAP_FIXED, -1, 0) == area);
    STEP("shared");
    munmap(area, 10 * unit);

    area = reserve(1000 * unit);
    STEP("reserved");
    commit(area, 4 * unit);
    STEP("committed");
    munmap(area, 1000 * unit);

    area = resize(map_first(unit), unit, 50 * unit);
    STEP("grown");
    area = resize(area, 50 * unit, 20 * unit);
    STEP("shrunk");
    munmap(area, 20 * unit);

    move_break(5000);
    STEP("break raised");
    move_break(-2000);
    STEP("break lowered");
}

/* Random calls on one area. After each, it prints the usable bytes by its own reckoning. */
static void random_calls(void) {
    enum { units = 64, calls = 300 };
    enum { gone, reserved, mapped } state[units] = {gone};
    static char buffer[calls * 16];
    setvbuf(stdout, buffer, _IOFBF, sizeof buffer);
    unsigned seed = (unsigned)atoi(scenario_arguments[2]);
    /* The profiler may map its own memory into a hole, so a hole is a shared mapping. */
    const int hole = MAP_SHARED | MAP_ANONYMOUS;
    char* area = mmap(NULL, units * unit, usable, hole, -1, 0);
    for (int call = 0; call < calls; ++call) {
        const int first = rand_r(&seed) % units;
        const int count = 1 + rand_r(&seed) % (units - first) / 3;
        const int way = rand_r(&seed) % 5;
        char* at = area + (size_t)first * unit;
        const size_t bytes = (size_t)count * unit;
        if (way < 2) {
            map_over(at, bytes, way == 0 ? usable : PROT_NONE);
        } else if (way < 4) {
            mprotect(at, bytes, way == 2 ? usable : PROT_NONE);
        } else {
            REQUIRE(mmap(at, bytes, usable, hole | MAP_FIXED, -1, 0) == at);
        }
        int sums[3] = {0};
        for (int i = 0; i < units; ++i) {
            if (i >= first && i < first + count && (way < 2 || way == 4 || state[i] != gone)) {
                state[i] = way == 4 ? gone : way % 2 == 0 ? mapped : reserved;
            }
            sums[state[i]] += unit;
        }
        printf("%d %d\n", sums[mapped], sums[reserved]);
        VALGRIND_TAKE_DETAILED_SNAPSHOT;
    }
}

static void large_blocks(void) {
    for (int i = 0; i < 20; ++i) {
        memset(keep(malloc(5 << 20)), 1, 5 << 20);
    }
    STEP("allocated");
}

static void own_allocator(void) {
    char* arena = map_first(16 * unit);
    char* block = arena + 64;
    VALGRIND_MALLOCLIKE_BLOCK(block, 1000, 0, 0);
    memset(block, 1, 1000);
    STEP("declared");
    VALGRIND_INSPECT_HEAP;
}

static void before_start(void) {
    char* early = map_first(3 * unit);
    VALGRIND_START_MEM_RECORDING;
    STEP("started");
    map_over(early, unit, usable);
    STEP("replaced");
}

static void forks(void) {
    char* area = map_first(3 * unit);
    if (fork() == 0) {
        STEP("forked");
        map_over(area, unit, usable);
        STEP("replaced");
        exit(0);
    }
    wait(NULL);
}

static void* map_and_unmap(void* unused) {
    for (int i = 0; i < 2000; ++i) {
        munmap(resize(map_first(unit), unit, 2 * unit), 2 * unit);
        if (i % 10 == 0) {
            map_first(unit);
        }
    }
    return unused;
}

static void racing_threads(void) {
    pthread_t threads[4];
    for (int i = 0; i < 4; ++i) {
        pthread_create(&threads[i], NULL, map_and_unmap, NULL);
    }
    for (int i = 0; i < 4; ++i) {
        pthread_join(threads[i], NULL);
    }
    STEP("joined");
}

static sem_t has_run;

static void* do_nothing(void* argument) {
    sem_post(&has_run);
    return argument;
}

static void* leave_early(void* argument) {
    sem_post(&has_run);
    pthread_exit(argument);
}

static int do_nothing_in_c11(void* unused) {
    (void)unused;
    return 7;
}

static pthread_t start_thread(const pthread_attr_t* attributes, void* (*routine)(void*)) {
    pthread_t thread;
    REQUIRE(pthread_create(&thread, attributes, routine, &has_run) == 0);
    sem_wait(&has_run);
    return thread;
}

/* Each way lets go of 100 threads, and then 10 are forgotten. */
static void thread_lives(void) {
    sem_init(&has_run, 0, 0);
    pthread_attr_t sized;
    pthread_attr_t detached;
    pthread_attr_t supplied;
    pthread_attr_init(&sized);
    pthread_attr_init(&detached);
    pthread_attr_init(&supplied);
    pthread_attr_setstacksize(&sized, 16 * unit);
    pthread_attr_setstacksize(&detached, 16 * unit);
    pthread_attr_setdetachstate(&detached, PTHREAD_CREATE_DETACHED);
    pthread_attr_setstack(&supplied, malloc(16 * unit), 16 * unit);
    start_thread(&supplied, do_nothing);
    STEP("supplied");
    for (int i = 0; i < 100; ++i) {
        void* result = NULL;
        REQUIRE(pthread_join(start_thread(&sized, i % 2 ? do_nothing : leave_early), &result) == 0);
        REQUIRE(result == &has_run);
        start_thread(&detached, do_nothing);
        const pthread_t late = start_thread(&sized, do_nothing);
        usleep(i % 2 ? 1000 : 0);
        pthread_detach(late);
    }
    thrd_t c11;
    int result = 0;
    REQUIRE(thrd_create(&c11, do_nothing_in_c11, NULL) == thrd_success);
    REQUIRE(thrd_join(c11, &result) == thrd_success && result == 7);
    usleep(200000);
    STEP("let go");
    pthread_attr_setstacksize(&sized, 256 * unit);
    for (int i = 0; i < 10; ++i) {
        start_thread(&sized, do_nothing);
    }
    STEP("forgotten");
}

static void* guard_own_stack(void* unused) {
    usleep(50000);
    char* far_below = (char*)((size_t)&unused / unit * unit) - 4L * unit;
    mprotect(far_below, unit, PROT_NONE);
    commit(far_below, unit);
    return unused;
}

static void guarded_stack(void) {
    pthread_t thread;
    pthread_create(&thread, NULL, guard_own_stack, NULL);
    pthread_join(thread, NULL);
}

static sem_t may_go_on;
static atomic_int is_done;

static void wait_for_collector(int signal) {
    (void)signal;
    sem_post(&has_run);
    /* NOLINTNEXTLINE(bugprone-signal-handler): collectors do this */
    sem_wait(&may_go_on);
    sem_post(&has_run);
}

static void* mutate(void* unused) {
    while (!is_done) {
        if (strcmp(scenario_arguments[2], "mmap") == 0) {
            munmap(map_first(unit), unit);
        } else {
            free(keep(malloc(100)));
        }
    }
    return unused;
}

/* As a garbage collector does, it maps memory while its signal holds another thread. */
static void stopped_thread(void) {
    signal(SIGUSR1, wait_for_collector);
    pthread_t thread;
    pthread_create(&thread, NULL, mutate, NULL);
    for (int i = 0; i < 100; ++i) {
        usleep(200);
        pthread_kill(thread, SIGUSR1);
        sem_wait(&has_run);
        usleep(i % 10 == 0 ? 110000 : 0);
        munmap(map_first(unit), unit);
        sem_post(&may_go_on);
        sem_wait(&has_run);
    }
    is_done = 1;
    pthread_join(thread, NULL);
}

static char* handlers_area;
static atomic_int units_left = 500;

static void unmap_one_unit(int signal) {
    (void)signal;
    if (units_left > 0) {
        /* NOLINTNEXTLINE(bugprone-signal-handler): it is a direct system call */
        munmap(handlers_area + (size_t)--units_left * unit, unit);
    }
}

static void unmapping_handler(void) {
    handlers_area = map_first((size_t)units_left * unit);
    signal(SIGALRM, unmap_one_unit);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 200}, {0, 200}}, NULL);
    while (units_left > 0) {
        free(keep(malloc(50)));
    }
}

static void brief_child(void) {
    if (fork() == 0) {
        map_first(2 * unit);
        exit(0);
    }
    wait(NULL);
}

static void becomes_daemon(void) {
    free(keep(malloc(10)));
    REQUIRE(daemon(1, 1) == 0);
}

/* Long enough for samples, and with no heap event. */
static void quiet_heap(void) {
    for (int i = 0; i < 120; ++i) {
        memset(map_first(unit), 1, unit);
        usleep(10000);
    }
}

/* Enough checkpoints and snapshots to be thinned. */
static void long_life(void) {
    for (int i = 1; i <= 3000; ++i) {
        munmap(map_first(2 * unit), unit);
        free(keep(malloc((size_t)i)));
        if (i % 1000 == 0) {
            VALGRIND_INSPECT_HEAP;
        }
        usleep(i % 4 == 0 ? 1000 : 0);
    }
}

SCENARIOS_MAIN(SCENARIO(ranges), SCENARIO(random_calls), SCENARIO(large_blocks),
               SCENARIO(own_allocator), SCENARIO(before_start), SCENARIO(forks),
               SCENARIO(racing_threads), SCENARIO(thread_lives), SCENARIO(quiet_heap),
               SCENARIO(long_life), SCENARIO(guarded_stack), SCENARIO(stopped_thread),
               SCENARIO(unmapping_handler), SCENARIO(brief_child), SCENARIO(becomes_daemon))
