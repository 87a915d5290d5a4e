/* What servers do that could cost a profiler its names, its files or a request. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/time.h>
#include <time.h>
#include <unistd.h>

#include "scenario.h"

static void leak(void) {
    VALGRIND_START_MEM_RECORDING;
    keep(malloc(70));
    VALGRIND_TAKE_DETAILED_SNAPSHOT;
}

/* The argument is another program, which takes this one's place on disk. */
static void is_upgraded(void) {
    REQUIRE(rename(scenario_arguments[2], scenario_arguments[0]) == 0);
    leak();
}

static void enters_jail(void) {
    const int trigger = open("trigger", O_WRONLY);
    REQUIRE(mkdir("jail", 0755) == 0 && chroot("jail") == 0);
    leak();
    REQUIRE(futimens(trigger, (struct timespec[]){{1, 0}, {time(NULL) + 9, 0}}) == 0);
    usleep(50000);
    keep(malloc(1));
}

static void drops_rights(void) {
    REQUIRE(chmod(".", 0700) == 0 && setuid(65534) == 0);
    leak();
}

static void becomes_daemon(void) {
    leak();
    REQUIRE(daemon(1, 1) == 0);
}

static void fails_to_become_daemon(void) {
    REQUIRE(setrlimit(RLIMIT_NPROC, &(struct rlimit){0, 0}) == 0);
    REQUIRE((getuid() != 0 || setuid(65534) == 0) && daemon(1, 1) != 0);
    leak();
}

/* A change of user makes heapscope map the debug file, which is then cut short. */
static void loses_debug_file(void) {
    REQUIRE(seteuid(geteuid()) == 0 && truncate("server.debug", 100) == 0);
    leak();
}

static void has_no_more_threads(void) {
    if (unshare(CLONE_NEWPID) == 0) {
        puts("unshared");
    }
}

static void dies_of_real_time_signal(void) {
    leak();
    raise(SIGRTMIN + 1);
}

static void binds_deeply(void) {
    REQUIRE(dlopen(scenario_arguments[2], RTLD_NOW | RTLD_DEEPBIND) != NULL);
}

/* The library is found only by this program's run path. */
static void loads_by_run_path(void) {
    REQUIRE(dlopen("plugin", RTLD_NOW) != NULL);
}

static volatile sig_atomic_t alarms;

static void on_alarm(int number) {
    const char name[] = "alarm";
    if (number == SIGALRM && alarms < 100) {
        ++alarms;
        VALGRIND_TAKE_NAMED_SNAPSHOT(name); /* NOLINT(bugprone-signal-handler): it is safe there */
    }
}

static void takes_snapshots_in_a_handler(void) {
    signal(SIGALRM, on_alarm);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 1000}, {0, 1000}}, NULL);
    while (alarms < 100) {
        free(keep(malloc(10)));
    }
}

SCENARIOS_MAIN(SCENARIO(is_upgraded), SCENARIO(enters_jail), SCENARIO(drops_rights),
               SCENARIO(becomes_daemon), SCENARIO(fails_to_become_daemon),
               SCENARIO(loses_debug_file), SCENARIO(has_no_more_threads),
               SCENARIO(dies_of_real_time_signal), SCENARIO(binds_deeply),
               SCENARIO(loads_by_run_path), SCENARIO(takes_snapshots_in_a_handler))
