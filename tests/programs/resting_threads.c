/* Threads that an inspection must bring to rest without their noticing. Whatever `take_kept`
   allocates is reachable at all times. */
#define _GNU_SOURCE
#include <errno.h>
#include <linux/aio_abi.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/sem.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "scenario.h"

#define COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define ROUNDS 20
#define HOUR 3600
#define LARGE (4 << 20)

static atomic_int should_stop;
static atomic_int signals_seen;
/* The threads that have taken their blocks. */
static atomic_int holders;

__attribute__((noinline)) static void* take_kept(void) {
    return keep(calloc(1, 48));
}

/* Threads */

struct worker {
    void (*run)(struct worker*);
    long variant;
    pthread_t thread;
    atomic_int id;
    int ends[2];
};

static void* run_worker(void* argument) {
    struct worker* worker = argument;
    worker->id = (int)syscall(SYS_gettid);
    worker->run(worker);
    return NULL;
}

static void start_all(struct worker* workers, size_t count) {
    for (struct worker* worker = workers; worker < workers + count; ++worker) {
        REQUIRE(socketpair(AF_UNIX, SOCK_STREAM, 0, worker->ends) == 0);
        REQUIRE(pthread_create(&worker->thread, NULL, run_worker, worker) == 0);
        while (worker->id == 0) {
            usleep(1000);
        }
    }
}

static void join_all(struct worker* workers, size_t count) {
    should_stop = 1;
    for (size_t i = 0; i < count; ++i) {
        REQUIRE(pthread_join(workers[i].thread, NULL) == 0);
    }
}

static void wait_for_state(int id, const char* state) {
    char path[64];
    snprintf(path, sizeof path, "/proc/self/task/%d/stat", id);
    for (int in_a_row = 0; in_a_row < 5; usleep(2000)) {
        char text[128] = "";
        FILE* file = fopen(path, "r");
        REQUIRE(file != NULL && fgets(text, sizeof text, file) != NULL && fclose(file) == 0);
        in_a_row = strstr(text, state) != NULL ? in_a_row + 1 : 0;
    }
}

static void inspect(int times) {
    for (int i = 0; i < times; ++i) {
        usleep(1000);
        VALGRIND_INSPECT_HEAP;
    }
}

static void inspect_among(struct worker* workers, size_t count) {
    start_all(workers, count);
    inspect(ROUNDS);
    join_all(workers, count);
}

static void spin(struct worker* self) {
    (void)self;
    void* volatile spinners_block = take_kept();
    while (!should_stop) {
    }
    free(spinners_block);
}

/* Sleepers. Each waits for a byte on its socket, or for what `sleepers` does at the end. */

static int semaphores;

static void expect_byte(struct worker* self) {
    char byte = 0;
    REQUIRE(read(self->ends[0], &byte, 1) == 1);
}

static int epoll_for(struct worker* self) {
    const int set = epoll_create1(0);
    struct epoll_event event = {.events = EPOLLIN};
    REQUIRE(epoll_ctl(set, EPOLL_CTL_ADD, self->ends[0], &event) == 0);
    return set;
}

static void in_epoll(struct worker* self) {
    struct epoll_event event;
    const int set = epoll_for(self);
    int ready = 0;
    while ((ready = epoll_wait(set, &event, 1, (int)self->variant)) == 0) {
    }
    REQUIRE(ready == 1);
}

static void in_epoll_with_mask(struct worker* self) {
    struct epoll_event event;
    sigset_t mask;
    sigfillset(&mask);
    REQUIRE(epoll_pwait(epoll_for(self), &event, 1, -1, &mask) == 1);
    REQUIRE(pthread_sigmask(SIG_BLOCK, NULL, &mask) == 0 && !sigismember(&mask, SIGTERM));
}

static void in_poll(struct worker* self) {
    REQUIRE(poll(&(struct pollfd){self->ends[0], POLLIN, 0}, 1, HOUR * 1000) == 1);
}

static void in_read_with_timeout(struct worker* self) {
    const struct timeval timeout = {self->variant, 0};
    REQUIRE(setsockopt(self->ends[0], SOL_SOCKET, SO_RCVTIMEO, &timeout, sizeof timeout) == 0);
    char byte = 0;
    while (read(self->ends[0], &byte, 1) != 1) {
        REQUIRE(errno == EAGAIN);
    }
}

static void in_read_of_all(struct worker* self) {
    char bytes[2];
    REQUIRE(write(self->ends[1], "x", 1) == 1);
    REQUIRE(recv(self->ends[0], bytes, 2, MSG_WAITALL) == 2);
}

static void in_large_write(struct worker* self) {
    static char bytes[LARGE];
    REQUIRE(write(self->ends[0], bytes, LARGE) == LARGE);
}

static void in_sigtimedwait(struct worker* self) {
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, SIGUSR1);
    pthread_sigmask(SIG_BLOCK, &set, NULL);
    const struct timespec hour = {HOUR, 0};
    /* The C library's `sigwait` would hide EINTR. */
    REQUIRE(sigtimedwait(&set, NULL, self->variant ? &hour : NULL) == SIGUSR1);
}

static void in_semop(struct worker* self) {
    (void)self;
    REQUIRE(semop(semaphores, &(struct sembuf){0, -1, 0}, 1) == 0);
}

static void in_io_getevents(struct worker* self) {
    aio_context_t context = 0;
    struct iocb request = {.aio_lio_opcode = IOCB_CMD_POLL, .aio_buf = POLLIN};
    request.aio_fildes = (unsigned)self->ends[0];
    struct iocb* requests[] = {&request};
    struct io_event event;
    /* Valgrind does not know this request, and some kernels lack the calls. */
    if (!RUNNING_ON_VALGRIND && syscall(SYS_io_setup, 1, &context) == 0 &&
        syscall(SYS_io_submit, context, 1, requests) == 1) {
        REQUIRE(syscall(SYS_io_getevents, context, 1, 1, &event, NULL) == 1);
    }
    expect_byte(self);
}

static void count_signal(int number) {
    (void)number;
    ++signals_seen;
}

static void remove_semaphores(void) {
    semctl(semaphores, 0, IPC_RMID);
}

static void sleepers(void) {
    for (int number = 1; number < SIGRTMAX; ++number) {
        sigaction(number, &(struct sigaction){.sa_handler = count_signal}, NULL);
    }
    REQUIRE((semaphores = semget(IPC_PRIVATE, 1, 0600)) >= 0);
    atexit(remove_semaphores);
    static struct worker workers[] = {{expect_byte},
                                      {in_epoll, -1},
                                      {in_epoll, 500},
                                      {in_epoll, HOUR * 1000},
                                      {in_epoll_with_mask},
                                      {in_poll},
                                      {in_read_with_timeout, 1},
                                      {in_read_with_timeout, HOUR},
                                      {in_read_of_all},
                                      {in_large_write},
                                      {in_sigtimedwait, 0},
                                      {in_sigtimedwait, 1},
                                      {in_semop},
                                      {in_io_getevents}};
    start_all(workers, COUNT(workers));
    for (size_t i = 0; i < COUNT(workers); ++i) {
        wait_for_state(workers[i].id, ") S ");
    }
    inspect(3);
    REQUIRE(semop(semaphores, &(struct sembuf){0, 1, 0}, 1) == 0);
    for (struct worker* worker = workers; worker < workers + COUNT(workers); ++worker) {
        static char bytes[LARGE];
        if (worker->run == in_sigtimedwait) {
            pthread_kill(worker->thread, SIGUSR1);
        } else if (worker->run == in_large_write) {
            REQUIRE(recv(worker->ends[1], bytes, LARGE, MSG_WAITALL) == LARGE);
        } else {
            REQUIRE(write(worker->ends[1], "x", 1) == 1);
        }
    }
    join_all(workers, COUNT(workers));
    REQUIRE(signals_seen == 0 && waitpid(-1, NULL, __WALL | WNOHANG) == -1 && errno == ECHILD);
}

static void serve_rarely(struct worker* self) {
    const int set = epoll_for(self);
    while (!should_stop) {
        struct epoll_event event;
        REQUIRE(epoll_wait(set, &event, 1, HOUR * 1000) == 1);
        expect_byte(self);
    }
}

/* The requests come from outside, and less time lies between them than a scan takes. */
static void light_sleeper(void) {
    static void** chain;
    for (int i = 0; i < 200000; ++i) {
        void** link = take_kept();
        *link = chain;
        chain = link;
    }
    static struct worker worker = {serve_rarely};
    start_all(&worker, 1);
    const pid_t client = fork();
    if (client == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        while (write(worker.ends[1], "x", 1) == 1) {
            usleep(25000);
        }
        _exit(0);
    }
    inspect(3);
    join_all(&worker, 1);
    REQUIRE(kill(client, SIGTERM) == 0 && wait(NULL) == client);
}

static void time_out(struct worker* self) {
    struct epoll_event event;
    REQUIRE(epoll_wait(epoll_for(self), &event, 1, 400) == 0);
    should_stop = 1;
}

static void endless_inspections(void) {
    static struct worker worker = {time_out};
    start_all(&worker, 1);
    while (!should_stop) {
        inspect(1);
    }
    join_all(&worker, 1);
}

/* Streams, which are in the middle of a transfer nearly all the time. */

enum form { plain, in_pieces, to_socket, as_message };

static unsigned char pattern[LARGE];

static ssize_t transfer(int end, unsigned char* bytes, enum form form, int sends) {
    struct iovec pieces[] = {
        {bytes, 7}, {bytes + 7, LARGE / 2}, {NULL, 0}, {bytes + 7 + LARGE / 2, LARGE / 2 - 7}};
    struct msghdr message = {.msg_iov = pieces, .msg_iovlen = COUNT(pieces)};
    if (!sends) {
        return form == as_message ? recvmsg(end, &message, MSG_WAITALL)
                                  : recv(end, bytes, LARGE, MSG_WAITALL);
    }
    return form == plain       ? write(end, bytes, LARGE)
           : form == in_pieces ? writev(end, pieces, COUNT(pieces))
           : form == to_socket ? send(end, bytes, LARGE, 0)
                               : sendmsg(end, &message, 0);
}

static void* receive_stream(void* argument) {
    struct worker* sender = argument;
    unsigned char* bytes = malloc(LARGE);
    for (ssize_t count = 0; (count = transfer(sender->ends[1], bytes, sender->variant, 0)) != 0;) {
        REQUIRE(count == LARGE && memcmp(bytes, pattern, LARGE) == 0);
    }
    free(bytes);
    return NULL;
}

static void send_stream(struct worker* self) {
    pthread_t receiver;
    REQUIRE(pthread_create(&receiver, NULL, receive_stream, self) == 0);
    while (!should_stop) {
        REQUIRE(transfer(self->ends[0], pattern, self->variant, 1) == LARGE);
    }
    close(self->ends[0]);
    pthread_join(receiver, NULL);
}

static void streams(void) {
    for (size_t i = 0; i < LARGE; ++i) {
        pattern[i] = (unsigned char)(i % 251);
    }
    static struct worker workers[] = {{send_stream, plain},
                                      {send_stream, in_pieces},
                                      {send_stream, to_socket},
                                      {send_stream, as_message}};
    inspect_among(workers, COUNT(workers));
}

/* Signals */

#define SIGNALS 2000

static atomic_long sum_of_values;

static void add_value(int number, siginfo_t* info, void* context) {
    (void)number, (void)context;
    sum_of_values += info->si_value.sival_int;
    ++signals_seen;
}

static void queued_signals(void) {
    sigaction(SIGRTMIN, &(struct sigaction){.sa_sigaction = add_value, .sa_flags = SA_SIGINFO},
              NULL);
    const pid_t parent = getpid();
    const pid_t child = fork();
    if (child == 0) {
        for (int value = 1; value <= SIGNALS; usleep(100)) {
            value += sigqueue(parent, SIGRTMIN, (union sigval){value}) == 0;
        }
        _exit(0);
    }
    static struct worker workers[] = {{spin}, {spin}};
    start_all(workers, COUNT(workers));
    do {
        inspect(1);
    } while (waitpid(child, NULL, WNOHANG) != child);
    while (signals_seen < SIGNALS) {
        usleep(1000);
    }
    join_all(workers, COUNT(workers));
    REQUIRE(sum_of_values == SIGNALS * (SIGNALS + 1L) / 2);
}

static void blocked_signals(void) {
    sigset_t set;
    sigfillset(&set);
    pthread_sigmask(SIG_SETMASK, &set, NULL);
    static struct worker workers[] = {{spin}, {spin}};
    inspect_among(workers, COUNT(workers));
    REQUIRE(sigpending(&set) == 0 && sigisemptyset(&set));
}

/* Work that has blocks in flight, or takes the profiler's locks. */

static void* free_argument(void* block) {
    free(block);
    return NULL;
}

static void start_threads(struct worker* self) {
    (void)self;
    while (!should_stop) {
        pthread_t threads[8];
        for (size_t i = 0; i < COUNT(threads); ++i) {
            REQUIRE(pthread_create(&threads[i], NULL, free_argument, take_kept()) == 0);
        }
        for (size_t i = 0; i < COUNT(threads); ++i) {
            pthread_join(threads[i], NULL);
        }
    }
}

static void thread_churn(void) {
    static struct worker workers[] = {{start_threads}, {start_threads}};
    inspect_among(workers, COUNT(workers));
}

static void resize_table(struct worker* self) {
    enum { blocks = 100 };
    void** table = malloc(blocks * sizeof *table);
    for (int i = 0; i < blocks; ++i) {
        table[i] = take_kept();
    }
    ++holders;
    for (unsigned seed = 1; !should_stop;) {
        const size_t more = (size_t)(rand_r(&seed) % self->variant);
        table = keep(realloc(table, blocks * sizeof *table + more));
    }
    for (int i = 0; i < blocks; ++i) {
        free(table[i]);
    }
    free(table);
}

static void realloc_storm(void) {
    static struct worker workers[] = {
        {resize_table, 100}, {resize_table, 100000}, {resize_table, 64 << 20}};
    start_all(workers, COUNT(workers));
    while (holders < (int)COUNT(workers)) {
        usleep(1000);
    }
    inspect(ROUNDS);
    join_all(workers, COUNT(workers));
}

static void map_and_unmap(struct worker* self) {
    (void)self;
    while (!should_stop) {
        char* page = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        REQUIRE(page != MAP_FAILED);
        *page = 1;
        REQUIRE(munmap(page, 4096) == 0);
    }
}

static void mapping_storm(void) {
    static struct worker workers[] = {{map_and_unmap}, {map_and_unmap}};
    start_all(workers, COUNT(workers));
    /* Otherwise they would wait for the inspection to find their site. */
    VALGRIND_STOP_MEM_RECORDING;
    inspect(ROUNDS);
    join_all(workers, COUNT(workers));
}

/* Processes */

static void start_children(struct worker* self) {
    while (!should_stop) {
        const pid_t child = self->variant ? vfork() : fork();
        if (child == 0) {
            syscall(SYS_exit_group, 7);
        }
        int status = 0;
        REQUIRE(waitpid(child, &status, 0) == child && WEXITSTATUS(status) == 7);
    }
}

static void forking_threads(void) {
    static struct worker workers[] = {{start_children, 0}, {start_children, 1}};
    inspect_among(workers, COUNT(workers));
}

static void forked_child(void) {
    static struct worker workers[] = {{spin}, {spin}};
    start_all(workers, 1);
    inspect(1);
    const pid_t child = fork();
    if (child == 0) {
        inspect(1);
        start_all(workers + 1, 1);
        inspect(1);
        join_all(workers + 1, 1);
        exit(0);
    }
    int status = -1;
    REQUIRE(wait(&status) == child && status == 0);
    join_all(workers, 1);
}

static void job_control(void) {
    const pid_t child = fork();
    if (child == 0) {
        static struct worker workers[] = {{spin}, {spin}};
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        start_all(workers, COUNT(workers));
        for (;;) {
            VALGRIND_INSPECT_HEAP;
        }
    }
    int status = 0;
    for (int round = 0; round < 10; ++round) {
        usleep(30000);
        REQUIRE(kill(child, SIGSTOP) == 0 && waitpid(child, &status, WUNTRACED) == child);
        REQUIRE(WIFSTOPPED(status) && WSTOPSIG(status) == SIGSTOP);
        REQUIRE(kill(child, SIGCONT) == 0 && waitpid(child, &status, WCONTINUED) == child);
    }
    REQUIRE(kill(child, SIGTERM) == 0 && wait(&status) == child && WTERMSIG(status) == SIGTERM);
}

static void outlive_main(struct worker* self) {
    (void)self;
    static struct worker other = {spin};
    wait_for_state(getpid(), ") Z ");
    inspect_among(&other, 1);
    exit(0);
}

static void ended_main(void) {
    static struct worker worker = {outlive_main};
    start_all(&worker, 1);
    pthread_exit(NULL);
}

/* Blocks that only another thread has */

__attribute__((noinline)) static uintptr_t take_disguised(void) {
    return ~(uintptr_t)take_kept();
}

__attribute__((noinline)) static void wipe_stack(void) {
    char below[16384];
    memset(keep(below), 0, sizeof below);
    keep(below);
}

static void hold_in_register(struct worker* self) {
    uintptr_t word = take_disguised();
    wipe_stack();
#if defined(__x86_64__)
    if (self->variant) {
        __asm__ volatile("not %0; movq %0, %%xmm9; not %0; lock incl %1; 1: cmpl $0, %2; je 1b"
                         : "+r"(word), "+m"(holders)
                         : "m"(should_stop)
                         : "xmm9", "cc");
        return;
    }
#endif
    (void)self;
    void* block = keep((void*)~word);
    ++holders;
    while (!should_stop) {
        __asm__ volatile("" : "+r"(block));
    }
}

static _Thread_local void* volatile sleepers_own;

static void hold_asleep(struct worker* self) {
    pthread_setname_np(pthread_self(), "the\\sleeper");
    void* volatile sleepers_block = take_kept();
    sleepers_own = take_kept();
    wipe_stack();
    ++holders;
    in_epoll(self);
    free(sleepers_block);
}

static void hold_and_inspect(struct worker* workers, size_t count) {
    start_all(workers, count);
    while (holders < (int)count) {
        usleep(1000);
    }
    wait_for_state(workers[0].id, ") S ");
    inspect(1);
    REQUIRE(write(workers[0].ends[1], "x", 1) == 1);
    join_all(workers, count);
}

static void held_in_registers(void) {
    static struct worker workers[] = {
        {hold_asleep, -1}, {hold_in_register, 0}, {hold_in_register, 1}};
    hold_and_inspect(workers, COUNT(workers));
}

static void sleeper_then_spinner(void) {
    static struct worker sleeper = {hold_asleep, -1};
    hold_and_inspect(&sleeper, 1);
    should_stop = 0;
    static struct worker spinner = {spin};
    start_all(&spinner, 1);
    inspect(1);
    join_all(&spinner, 1);
}

/* Until its input ends. */
static void busy_server(void) {
    static struct worker workers[] = {{spin}, {resize_table, 1000}, {start_threads}};
    start_all(workers, COUNT(workers));
    while (holders == 0) {
        usleep(1000);
    }
    printf("%d\n", getpid());
    fflush(stdout);
    REQUIRE(getchar() == EOF);
    join_all(workers, COUNT(workers));
}

/* Filters. The second argument says what `ptrace` does: allow, fail or kill. */

static void filter_ptrace(void) {
    const char* action = scenario_arguments[2];
    struct sock_filter rules[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_ptrace, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, strcmp(action, "allow") == 0  ? SECCOMP_RET_ALLOW
                                  : strcmp(action, "fail") == 0 ? SECCOMP_RET_ERRNO | EPERM
                                                                : SECCOMP_RET_KILL_PROCESS),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)};
    REQUIRE(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
    REQUIRE(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){COUNT(rules), rules}) ==
            0);
}

/* Like a container, it runs the command in the further arguments. */
static void launch_filtered(void) {
    filter_ptrace();
    execvp(scenario_arguments[3], scenario_arguments + 3);
    REQUIRE(0);
}

static void sandboxed(void) {
    filter_ptrace();
    sleeper_then_spinner();
}

SCENARIOS_MAIN(SCENARIO(sleepers), SCENARIO(endless_inspections), SCENARIO(light_sleeper),
               SCENARIO(streams), SCENARIO(queued_signals), SCENARIO(blocked_signals),
               SCENARIO(thread_churn), SCENARIO(realloc_storm), SCENARIO(mapping_storm),
               SCENARIO(forking_threads), SCENARIO(forked_child), SCENARIO(job_control),
               SCENARIO(ended_main), SCENARIO(held_in_registers), SCENARIO(busy_server),
               SCENARIO(launch_filtered), SCENARIO(sandboxed), SCENARIO(sleeper_then_spinner))
