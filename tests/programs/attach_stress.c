/* Threads that do all that could trip `heapscope attach`, and check their own results. It runs
 * until its input ends. Arguments: a plug-in, and the letters of the threads to start; the main
 * thread takes the first. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <link.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "scenario.h"

static const char* plugin;
static atomic_int is_over;
/* The program's own fork handlers take it, and its threads allocate while they hold it. */
static pthread_mutex_t fork_lock = PTHREAD_MUTEX_INITIALIZER;

static void lock(void) {
    pthread_mutex_lock(&fork_lock);
}

static void unlock(void) {
    pthread_mutex_unlock(&fork_lock);
}

static void on_input(int number) {
    (void)number;
    is_over = 1;
}

static void* allocate(void* unused) {
    enum { count = 256 };
    unsigned char* blocks[count] = {0};
    size_t sizes[count] = {0};
    for (unsigned round = 0, seed = 1; round % 64 != 0 || !is_over; ++round) {
        const int at = rand_r(&seed) % count;
        REQUIRE(sizes[at] == 0 || (blocks[at][0] == at && blocks[at][sizes[at] - 1] == at));
        sizes[at] = 1 + rand_r(&seed) % (round % 97 == 0 ? 300000 : 3000);
        if (round % 3 == 0) {
            blocks[at] = realloc(blocks[at], sizes[at]);
        } else {
            free(blocks[at]);
            blocks[at] = malloc(sizes[at]);
        }
        blocks[at][0] = blocks[at][sizes[at] - 1] = (unsigned char)at;
        if (round % 512 == 0) {
            lock();
            free(keep(malloc(5000)));
            unlock();
            usleep(100);
        }
    }
    return unused;
}

static void use_plugin(void) {
    void* library = dlopen(plugin, RTLD_LAZY);
    REQUIRE(library != NULL);
    ((void (*)(void))dlsym(library, "plugin_entry"))();
    free(*(void**)dlsym(library, "plugin_block"));
    REQUIRE(dlclose(library) == 0);
}

static int allocate_in_callback(struct dl_phdr_info* object, size_t size, void* unused) {
    (void)size;
    (void)unused;
    free(keep(strdup(object->dlpi_name)));
    return 0;
}

static void* load(void* unused) {
    while (!is_over) {
        /* The lock keeps the loader whole for the children. */
        lock();
        use_plugin();
        dl_iterate_phdr(allocate_in_callback, NULL);
        unlock();
        usleep(500);
    }
    return unused;
}

static void* make_children(void* unused) {
    while (!is_over) {
        const pid_t child = fork();
        if (child == 0) {
            use_plugin();
            _exit(keep(malloc(100)) != NULL ? 7 : 1);
        }
        int status = 0;
        REQUIRE(waitpid(child, &status, 0) == child && status == 7 << 8);
        usleep(10000);
    }
    return unused;
}

static double seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static void* take_naps(void* unused) {
    const struct timespec nap = {0, 20000000};
    for (int round = 0; !is_over; ++round) {
        const double start = seconds();
        errno = EDOM;
        REQUIRE((round % 2 == 0 ? nanosleep(&nap, NULL) : poll(NULL, 0, 20)) == 0 || is_over);
        REQUIRE((errno == EDOM && seconds() - start >= 0.02) || is_over);
    }
    return unused;
}

static void* map_briefly(void* unused) {
    char* pages = mmap(NULL, 8192, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    pages[0] = 1;
    free(keep(malloc(10)));
    REQUIRE(munmap(pages, 8192) == 0);
    return unused;
}

static void* make_threads(void* unused) {
    while (!is_over) {
        pthread_t thread;
        REQUIRE(pthread_create(&thread, NULL, map_briefly, NULL) == 0);
        REQUIRE(pthread_join(thread, NULL) == 0);
        usleep(1000);
    }
    return unused;
}

/* The sums stay in vector registers, and the count of rounds in the red zone. */
__attribute__((target("avx"))) static void* compute(void* unused) {
    typedef double Lanes __attribute__((vector_size(32)));
    Lanes sums = {0, 0, 0, 0};
    volatile double rounds = 0;
    while (!is_over && sums[0] == rounds && sums[3] == 4 * rounds) {
        for (int step = 0; step < 1000; ++step) {
            sums += (Lanes){1, 2, 3, 4};
            __asm__ volatile("" : "+x"(sums));
        }
        rounds = rounds + 1000;
    }
    REQUIRE(sums[0] == rounds && sums[3] == 4 * rounds);
    return unused;
}

static void* (*job_for(char letter))(void*) {
    void* (*const jobs[])(void*) = {allocate,  load,         make_children,
                                    take_naps, make_threads, compute};
    const char* letters = "alfntc";
    return jobs[strchr(letters, letter) - letters];
}

int main(int argc, char** argv) {
    REQUIRE(argc == 3);
    plugin = argv[1];
    pthread_atfork(lock, unlock, unlock);
    /* No thread waits for the input, since it would always be the one that is borrowed. */
    signal(SIGIO, on_input);
    fcntl(STDIN_FILENO, F_SETOWN, getpid());
    fcntl(STDIN_FILENO, F_SETFL, O_ASYNC);
    sigset_t before;
    sigset_t after;
    sigemptyset(&before);
    sigemptyset(&after);
    sigaddset(&before, SIGUSR2);
    sigprocmask(SIG_SETMASK, &before, NULL);

    pthread_t threads[16];
    const size_t count = strlen(argv[2]);
    for (size_t at = 1; at < count; ++at) {
        pthread_create(&threads[at], NULL, job_for(argv[2][at]), NULL);
    }
    puts("ready");
    fflush(stdout);
    job_for(argv[2][0])(NULL);
    for (size_t at = 1; at < count; ++at) {
        pthread_join(threads[at], NULL);
    }
    sigprocmask(SIG_BLOCK, NULL, &after);
    REQUIRE(sigismember(&after, SIGUSR2) && !sigismember(&after, SIGUSR1));
    puts("done");
    return 0;
}
