/* Processes that fork, exec and pull the rug from under a profiler. */
#define _GNU_SOURCE
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "scenario.h"

static void* in_parent(size_t size) {
    return keep(malloc(size));
}

static void in_child(void) {
    keep(malloc(70));
    VALGRIND_TAKE_DETAILED_SNAPSHOT;
}

static void fork_and_wait(void (*child)(void)) {
    int status = -1;
    if (fork() == 0) {
        child();
        exit(0);
    }
    REQUIRE(wait(&status) > 0 && status == 0);
}

static void* inherited;

static void free_inherited(void) {
    in_child();
    free(inherited);
    in_parent(5);
    VALGRIND_TAKE_DETAILED_SNAPSHOT;
}

static void inheritance(void) {
    inherited = in_parent(1000);
    in_parent(200);
    fork_and_wait(free_inherited);
}

static void do_nothing(void) {}

static void snapshot_then_fork(void) {
    VALGRIND_TAKE_DETAILED_SNAPSHOT;
    fork_and_wait(do_nothing);
}

static void become_daemon(void) {
    REQUIRE(mkdir("elsewhere", 0777) == 0 && chdir("elsewhere") == 0);
    for (int file = 0; file < 70000; ++file) {
        close(file);
    }
    in_child();
    fork_and_wait(in_child);
}

static void daemonize(void) {
    fork_and_wait(become_daemon);
}

static void drop_rights(void) {
    REQUIRE(setgid(65534) == 0 && setuid(65534) == 0);
    in_child();
    fork_and_wait(in_child);
}

static void unprivileged_worker(void) {
    fork_and_wait(drop_rights);
}

static void exec_self(void) {
    in_parent(400);
    execl("/", "not a program", (char*)NULL);
    in_parent(30);
    REQUIRE(chdir("/") == 0);
    execl(scenario_arguments[0], scenario_arguments[0], "in_child", (char*)NULL);
}

static void run_other(void) {
    execv(scenario_arguments[2], scenario_arguments + 2);
    exit(97);
}

static void spawn(void) {
    in_parent(400);
    fork_and_wait(run_other);
}

static void outgrow_file_limit(void) {
    const struct rlimit limit = {4000, 4000};
    REQUIRE(setrlimit(RLIMIT_FSIZE, &limit) == 0);
    for (int step = 0; step < 1000; ++step) {
        in_child();
    }
    puts("done");
}

SCENARIOS_MAIN(SCENARIO(inheritance), SCENARIO(snapshot_then_fork), SCENARIO(daemonize),
               SCENARIO(unprivileged_worker), SCENARIO(exec_self), SCENARIO(in_child),
               SCENARIO(spawn), SCENARIO(outgrow_file_limit))
