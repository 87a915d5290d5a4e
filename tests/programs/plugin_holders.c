/* Gives blocks to holder_plugin.c, whose path is the second argument. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <fcntl.h>
#include <link.h>
#include <pthread.h>
#include <semaphore.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "scenario.h"

#define SITE(name)            \
    static void* name(void) { \
        return calloc(1, 64); \
    }

SITE(take_exported)
SITE(take_private)
SITE(take_for_main_thread)
SITE(take_for_other_thread)
SITE(take_for_executable)

static void* plugin;
static sem_t is_ready;

static void remember(void) {
    static void* volatile last;
    last = take_for_executable();
    REQUIRE(last != NULL);
}

/* Overwrites the pointers that earlier calls have left on the stack. */
static void clear_stack(void) {
    char room[16384] = {0};
    keep(room);
}

static void inspect(void) {
    clear_stack();
    VALGRIND_INSPECT_HEAP;
}

static void hold_for_thread(void* block) {
    ((void (*)(void*))dlsym(plugin, "hold_for_thread"))(block);
}

static void* work(void* uses_plugin) {
    if (uses_plugin != NULL) {
        hold_for_thread(take_for_other_thread());
    }
    clear_stack();
    sem_post(&is_ready);
    for (;;) {
        pause();
    }
    return NULL;
}

static void start(void* (*function)(void*), void* argument) {
    pthread_t thread;
    REQUIRE(pthread_create(&thread, NULL, function, argument) == 0);
    sem_wait(&is_ready);
}

static void load_into(Lmid_t space) {
    sem_init(&is_ready, 0, 0);
    start(work, NULL);
    plugin = space == LM_ID_BASE ? dlopen(scenario_arguments[2], RTLD_NOW)
                                 : dlmopen(space, scenario_arguments[2], RTLD_NOW);
    REQUIRE(plugin != NULL);
    ((void (*)(void*, void*))dlsym(plugin, "hold"))(take_exported(), take_private());
    hold_for_thread(take_for_main_thread());
    start(work, &plugin);
    remember();
}

static void loaded(void) {
    load_into(LM_ID_BASE);
    inspect();
}

static void in_namespace(void) {
    load_into(LM_ID_NEWLM);
    inspect();
}

/* The third argument is a shell command. The library may not work after it. */
static void changed(void) {
    load_into(LM_ID_BASE);
    REQUIRE(system(scenario_arguments[3]) == 0);
    inspect();
    _exit(0);
}

/* The third argument is a library that gets the first one's number as a module. */
static void reloaded(void) {
    load_into(LM_ID_BASE);
    REQUIRE(dlclose(plugin) == 0);
    plugin = dlopen(scenario_arguments[3], RTLD_NOW);
    REQUIRE(plugin != NULL);
    hold_for_thread(take_for_main_thread());
    inspect();
}

/* The further arguments are libraries, which each get a thread-local block. */
static void many(void) {
    for (char** path = scenario_arguments + 2; *path != NULL; ++path) {
        plugin = dlopen(*path, RTLD_NOW);
        REQUIRE(plugin != NULL);
        hold_for_thread(take_for_main_thread());
    }
    inspect();
}

static void* load_for_ever(void* path) {
    sem_post(&is_ready);
    for (;;) {
        REQUIRE(dlclose(dlopen(path, RTLD_NOW)) == 0);
        sched_yield();
    }
    return NULL;
}

/* Another thread loads and unloads the third argument all the time. */
static void during_loading(void) {
    load_into(LM_ID_BASE);
    start(load_for_ever, scenario_arguments[3]);
    for (int i = 0; i < 20; ++i) {
        usleep(1000);
        inspect();
    }
    _exit(0);
}

static int stay(struct dl_phdr_info* object, size_t bytes, void* argument) {
    (void)object;
    (void)bytes;
    work(argument);
    return 1;
}

static void* hold_loaders_lock(void* argument) {
    dl_iterate_phdr(stay, argument);
    return NULL;
}

static void forked_with_loader_locked(void) {
    load_into(LM_ID_BASE);
    start(hold_loaders_lock, NULL);
    const pid_t child = fork();
    inspect();
    int status = 0;
    REQUIRE(child == 0 || (waitpid(child, &status, 0) == child && status == 0));
    _exit(0);
}

/* A file that is merely mapped is no object, and its symbols name nothing. */
static void mapped_as_data(void) {
    const int file = open(scenario_arguments[2], O_RDONLY);
    const size_t bytes = (size_t)lseek(file, 0, SEEK_END);
    void** words = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE, file, 0);
    REQUIRE(words != MAP_FAILED);
    words[4096 / sizeof *words] = take_private();
    for (size_t i = 4096 / sizeof *words; i < bytes / sizeof *words; ++i) {
        words[i] = words[4096 / sizeof *words];
    }
    inspect();
}

#ifdef LINKED
extern void* plugin_exported[2048];
#endif

static void copied(void) {
#ifdef LINKED
    plugin_exported[7] = take_exported();
#endif
    inspect();
}

SCENARIOS_MAIN(SCENARIO(loaded), SCENARIO(in_namespace), SCENARIO(changed), SCENARIO(reloaded),
               SCENARIO(forked_with_loader_locked), SCENARIO(mapped_as_data), SCENARIO(copied),
               SCENARIO(many), SCENARIO(during_loading))
