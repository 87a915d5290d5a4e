/* Makes the resident size differ from the heap in known ways. */
#define _GNU_SOURCE
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include "scenario.h"

enum { mebibyte = 1 << 20, usable = PROT_READ | PROT_WRITE };
enum { anonymous = MAP_PRIVATE | MAP_ANONYMOUS };

/* Huge pages would make more resident than is touched. */
__attribute__((constructor)) static void use_small_pages(void) {
    prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0);
}

static void print_resident_size(void) {
    char text[4096] = {0};
    const int file = open("/proc/self/smaps_rollup", O_RDONLY);
    REQUIRE(read(file, text, sizeof text - 1) > 0);
    close(file);
    printf("%ld\n", 1024 * atol(strstr(text, "Rss:") + 4));
}

static char* take_block(size_t bytes) {
    return keep(malloc(bytes));
}

static char* take_zeros(size_t bytes) {
    return keep(calloc(1, bytes));
}

static char* take_mapping(size_t bytes) {
    return mmap(NULL, bytes, usable, anonymous, -1, 0);
}

static void read_all(const volatile char* memory, size_t bytes) {
    for (size_t i = 0; i < bytes; i += 1024) {
        (void)memory[i];
    }
}

static void* use_stack(void* unused) {
    char frame[mebibyte];
    memset(keep(frame), 1, sizeof frame);
    sleep(100);
    return unused;
}

static void all_parts(void) {
    memset(take_block(64 * mebibyte), 1, 16 * mebibyte);
    read_all(take_zeros(48 * mebibyte), 48 * mebibyte);
    memset(take_mapping(32 * mebibyte), 1, 8 * mebibyte);
    memset((void*)syscall(SYS_mmap, 0, 12 * mebibyte, usable, anonymous, -1, 0), 1, 12 * mebibyte);
    memset(mmap(NULL, 20 * mebibyte, usable, MAP_SHARED | MAP_ANONYMOUS, -1, 0), 1, 20 * mebibyte);
    REQUIRE(mmap(NULL, 8L << 30, PROT_NONE, anonymous | MAP_NORESERVE, -1, 0) != MAP_FAILED);
    pthread_t thread;
    pthread_create(&thread, NULL, use_stack, NULL);
    usleep(300000);
    VALGRIND_INSPECT_HEAP;
    VALGRIND_INSPECT_HEAP;
    print_resident_size();
}

static char* take_survivor(void) {
    return malloc(1000);
}

static char* take_scratch(void) {
    return malloc(1000);
}

/* Stays until its input ends. */
static void sparse_survivors(void) {
    enum { count = 100000 };
    static char* blocks[count];
    for (int i = 0; i < count; ++i) {
        blocks[i] = memset(i % 64 == 0 ? take_survivor() : take_scratch(), 1, 1000);
    }
    for (int i = 0; i < count; ++i) {
        if (i % 64 != 0) {
            free(blocks[i]);
        }
    }
    VALGRIND_INSPECT_HEAP;
    printf("%d\n", getpid());
    fflush(stdout);
    getchar();
}

static void* run_sparse_survivors(void* unused) {
    sparse_survivors();
    return unused;
}

static void sparse_survivors_in_thread(void) {
    pthread_t thread;
    pthread_create(&thread, NULL, run_sparse_survivors, NULL);
    pthread_join(thread, NULL);
}

static void touched_block(void) {
    char* block = take_block(64 * mebibyte);
    VALGRIND_START_MEM_RECORDING;
    for (size_t step = 0; step < 40; ++step) {
        memset(block + step * mebibyte, 1, mebibyte);
        VALGRIND_TAKE_DETAILED_SNAPSHOT;
    }
    VALGRIND_STOP_MEM_RECORDING;
}

/* The profiler's tables grow with these blocks. */
static void many_small_blocks(void) {
    for (int step = 0; step < 5; ++step) {
        for (int i = 0; i < 200000; ++i) {
            memset(take_block(40), 1, 40);
        }
        VALGRIND_TAKE_DETAILED_SNAPSHOT;
        print_resident_size();
        VALGRIND_INSPECT_HEAP;
    }
}

static void spike(void) {
    VALGRIND_TAKE_DETAILED_SNAPSHOT;
    munmap(memset(take_mapping(100 * mebibyte), 1, 100 * mebibyte), 100 * mebibyte);
    VALGRIND_TAKE_DETAILED_SNAPSHOT;
}

static void hot_loop(void) {
    char* block = take_block(100 * mebibyte);
    for (size_t step = 0; step < 20000; ++step) {
        block[step * 4096] = 1;
        VALGRIND_TAKE_DETAILED_SNAPSHOT;
    }
}

static void two_series(void) {
    for (int step = 0; step < 10; ++step) {
        char name[32];
        snprintf(name, sizeof name, "step_%d", step);
        VALGRIND_TAKE_NAMED_SNAPSHOT(name);
        VALGRIND_TAKE_NAMED_SNAPSHOT("solved");
    }
}

static void forked_child(void) {
    memset(take_block(16 * mebibyte), 1, 16 * mebibyte);
    if (fork() == 0) {
        VALGRIND_INSPECT_HEAP;
        _exit(0);
    }
    wait(NULL);
}

static void on_alarm(int signal) {
    (void)signal;
    /* NOLINTNEXTLINE(bugprone-signal-handler): the macros are meant for handlers too */
    VALGRIND_INSPECT_HEAP;
}

static void* churn(void* unused) {
    for (int i = 0; i < 200000; ++i) {
        free(realloc(take_block(i % 1000 == 0 ? mebibyte : 100), 3000));
        if (i % 100 == 0) {
            munmap(memset(take_mapping(8192), 1, 8192), 8192);
        }
        if (i % 20000 == 0) {
            VALGRIND_INSPECT_HEAP;
        }
    }
    return unused;
}

/* Threads and a signal handler inspect while the others allocate. */
static void busy_threads(void) {
    signal(SIGALRM, on_alarm);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 50000}, {0, 50000}}, NULL);
    pthread_t threads[3];
    for (int i = 0; i < 3; ++i) {
        pthread_create(&threads[i], NULL, churn, NULL);
    }
    churn(NULL);
    for (int i = 0; i < 3; ++i) {
        pthread_join(threads[i], NULL);
    }
}

SCENARIOS_MAIN(SCENARIO(all_parts), SCENARIO(sparse_survivors),
               SCENARIO(sparse_survivors_in_thread), SCENARIO(touched_block),
               SCENARIO(many_small_blocks), SCENARIO(spike), SCENARIO(hot_loop),
               SCENARIO(two_series), SCENARIO(forked_child), SCENARIO(busy_threads))
