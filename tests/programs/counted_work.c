/* Allocates a block after each kind of work that an instruction count could get wrong. */
#include <math.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static volatile long sink;
static void* volatile kept;
static char buffer[100000];
static sigjmp_buf recovery;

static void mark(void) {
    kept = malloc(1024);
}

static void spin(long turns) {
    for (long turn = 0; turn < turns; ++turn) {
        sink += turn;
    }
}

static void branch(void) {
    for (unsigned number = 0; number < 5000; ++number) {
        if (buffer[number] == 0 && number % 7 != 0 && sink != 3) {
            sink ^= number;
        }
    }
}

static int compare(const void* one, const void* other) {
    return *(const char*)one - *(const char*)other;
}

static void spin_in_handler(int number) {
    spin(100L * number);
}

static void recover(int number) {
    siglongjmp(recovery, number);
}

static void* spin_in_thread(void* unused) {
    spin(1000000);
    return unused;
}

int main(int argc, char** argv) {
    (void)argv;
    mark();
    spin(300000); /* Several time slices. */
    mark();
    branch();
    mark();
    memset(buffer, argc, sizeof buffer);
    qsort(buffer, 500, 1, compare);
    mark();
    for (int step = 0; step < 1000; ++step) {
        sink += (long)exp(step * 0.01);
    }
    mark();
    signal(SIGUSR1, spin_in_handler);
    raise(SIGUSR1);
    mark();
    signal(SIGSEGV, recover);
    if (sigsetjmp(recovery, 1) == 0) {
        sink = *(volatile long*)mmap(NULL, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    }
    mark();
    if (argc > 1) {
        pthread_t thread;
        pthread_create(&thread, NULL, spin_in_thread, NULL);
        pthread_join(thread, NULL);
        mark();
    }
    return 0;
}
