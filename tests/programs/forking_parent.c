/* A parent with a block from each of 1,024 stacks, and a child that lives for more or less long. */
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#include "scenario.h"

static void* cache;

static void fill_cache(void) {
    cache = keep(malloc(5000));
}

static void branch(int depth) {
    if (depth == 0) {
        keep(malloc(10));
        return;
    }
    branch(depth - 1);
    branch(depth - 1);
}

/* Frees 5,000 inherited bytes, and reaches a peak of 640 bytes of its own. */
static void work(void) {
    free(cache);
    branch(6);
}

static void in_child(void (*last_words)(void)) {
    fill_cache();
    branch(10);
    if (fork() == 0) {
        last_words();
        _exit(0);
    }
    REQUIRE(wait(NULL) > 0);
}

static void call_exec(void) {
    execl("/bin/true", "true", (char*)NULL);
}

static void work_and_exec(void) {
    work();
    call_exec();
}

/* Another process sends the signal, since Valgrind finishes the files if a process kills itself. */
static void get_killed(void) {
    if (fork() == 0) {
        kill(getppid(), SIGKILL);
        _exit(0);
    }
    pause();
}

static void work_and_get_killed(void) {
    work();
    get_killed();
}

static void work_and_take_snapshot(void) {
    work();
    VALGRIND_TAKE_DETAILED_SNAPSHOT;
    get_killed();
}

static void work_and_sleep(void) {
    work();
    sleep(3);
    get_killed();
}

#define CHILD_THAT(name, last_words) \
    static void name(void) {         \
        in_child(last_words);        \
    }

CHILD_THAT(only_execs, call_exec)
CHILD_THAT(execs, work_and_exec)
CHILD_THAT(exits, work)
CHILD_THAT(is_killed, work_and_get_killed)
CHILD_THAT(takes_snapshot, work_and_take_snapshot)
CHILD_THAT(lives_on, work_and_sleep)

SCENARIOS_MAIN(SCENARIO(only_execs), SCENARIO(execs), SCENARIO(exits), SCENARIO(is_killed),
               SCENARIO(takes_snapshot), SCENARIO(lives_on))
