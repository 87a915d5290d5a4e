/* One thread, which stays in one place while `heapscope attach` comes and goes. Each scenario says
 * "ready" first, and ends with status 0 if its call went as it would have without a profiler. */
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <link.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <sys/epoll.h>
#include <sys/prctl.h>
#include <sys/select.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <time.h>
#include <ucontext.h>
#include <unistd.h>

#include "scenario.h"

enum { timeout_ms = 3000, transfer_bytes = 1 << 20 };

static struct timespec start;
static volatile sig_atomic_t signals;

static void ready(void) {
    REQUIRE(write(STDOUT_FILENO, "ready\n", 6) == 6);
    clock_gettime(CLOCK_MONOTONIC, &start);
    errno = EDOM;
}

static void require_timeout(long result) {
    struct timespec end;
    REQUIRE(result == 0 && errno == EDOM);
    clock_gettime(CLOCK_MONOTONIC, &end);
    REQUIRE((end.tv_sec - start.tv_sec) * 1000 + (end.tv_nsec - start.tv_nsec) / 1000000 >=
            timeout_ms - 1);
}

static void in_nanosleep(void) {
    ready();
    require_timeout(nanosleep(&(struct timespec){timeout_ms / 1000, 0}, NULL));
}

static void in_poll(void) {
    ready();
    require_timeout(poll(NULL, 0, timeout_ms));
}

static void in_select(void) {
    ready();
    require_timeout(select(0, NULL, NULL, NULL, &(struct timeval){timeout_ms / 1000, 0}));
}

static void in_epoll_wait(void) {
    struct epoll_event event;
    const int set = epoll_create1(0);
    ready();
    require_timeout(epoll_wait(set, &event, 1, timeout_ms));
}

static void in_sem_timedwait(void) {
    sem_t never;
    struct timespec deadline;
    sem_init(&never, 0, 0);
    ready();
    clock_gettime(CLOCK_REALTIME, &deadline);
    deadline.tv_sec += timeout_ms / 1000;
    REQUIRE(sem_timedwait(&never, &deadline) == -1 && errno == ETIMEDOUT);
}

static void in_sigtimedwait(void) {
    sigset_t none;
    sigemptyset(&none);
    ready();
    REQUIRE(sigtimedwait(&none, NULL, &(struct timespec){timeout_ms / 1000, 0}) == -1 &&
            errno == EAGAIN);
}

static void count_signal(int number) {
    signals = signals + (number == SIGUSR1);
}

/* Until SIGUSR1, which is blocked before and after. */
static void in_sigsuspend(void) {
    sigset_t mask;
    sigset_t open;
    sigemptyset(&mask);
    sigaddset(&mask, SIGUSR1);
    sigprocmask(SIG_BLOCK, &mask, &open);
    signal(SIGUSR1, count_signal);
    ready();
    REQUIRE(sigsuspend(&open) == -1 && signals == 1);
    sigprocmask(SIG_BLOCK, NULL, &mask);
    REQUIRE(sigismember(&mask, SIGUSR1) && !sigismember(&mask, SIGTERM));
}

static void read_a_letter(void) {
    char letter = 0;
    ready();
    REQUIRE(read(STDIN_FILENO, &letter, 1) == 1 && letter == 'x' && errno == EDOM);
}

static char* letters(void) {
    char* text = malloc(transfer_bytes);
    for (int at = 0; at < transfer_bytes; ++at) {
        text[at] = (char)('a' + at % 26);
    }
    return text;
}

static void in_write(void) {
    char* text = letters();
    ready();
    REQUIRE(write(STDOUT_FILENO, text, transfer_bytes) == transfer_bytes);
    free(text);
}

static void in_writev(void) {
    char* text = letters();
    const struct iovec pieces[] = {{text, 1000}, {text + 1000, transfer_bytes - 1000}};
    ready();
    REQUIRE(writev(STDOUT_FILENO, pieces, 2) == transfer_bytes);
    free(text);
}

/* Standard input is a socket. */
static void in_recv_all(void) {
    char text[4] = "";
    ready();
    REQUIRE(recv(STDIN_FILENO, text, 3, MSG_WAITALL) == 3 && strcmp(text, "abc") == 0);
}

static void* read_in_thread(void* unused) {
    read_a_letter();
    return unused;
}

static void after_main_has_ended(void) {
    pthread_t thread;
    pthread_create(&thread, NULL, read_in_thread, NULL);
    pthread_exit(NULL);
}

static void under_deep_stack(void) {
    char frame[1 << 20];
    memset(keep(frame), 1, sizeof frame);
    read_a_letter();
    keep(frame);
}

static void read_in_handler(int number) {
    (void)number;
    read_a_letter();
}

/* As the children of PostgreSQL are. */
static void in_handler_after_sleep(void) {
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = read_in_handler}, NULL);
    ualarm(50000, 0);
    poll(NULL, 0, -1);
}

/* As a shell redirects, and a daemon replaces its input, until SIGUSR1. */
static void with_low_descriptors(void) {
    signal(SIGUSR1, count_signal);
    ready();
    while (signals == 0) {
        REQUIRE(close(0) == 0 && open("/dev/null", O_RDONLY) == 0);
        REQUIRE(fcntl(3, F_GETFD) == -1 && dup2(0, 3) == 3 && close(3) == 0);
        usleep(10);
    }
}

#ifdef THREAD_LOCAL_BYTES
__thread char thread_local_array[THREAD_LOCAL_BYTES];
#endif

/* The rest wait for their letter where no call may be made. */

static void in_signal_handler(void) {
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = read_in_handler}, NULL);
    raise(SIGUSR1);
}

static int read_in_callback(struct dl_phdr_info* object, size_t size, void* unused) {
    (void)object;
    (void)size;
    (void)unused;
    read_a_letter();
    return 1;
}

static void with_loader_locked(void) {
    REQUIRE(dl_iterate_phdr(read_in_callback, NULL) == 1);
}

static void in_coroutine(void) {
    static ucontext_t caller;
    static ucontext_t coroutine;
    getcontext(&coroutine);
    /* So large a block is mapped, and may be joined with the mapping of the thread's descriptor. */
    char* block = malloc(1 << 20);
    coroutine.uc_stack = (stack_t){.ss_sp = block + (1 << 19), .ss_size = 8192};
    coroutine.uc_link = &caller;
    makecontext(&coroutine, read_a_letter, 0);
    swapcontext(&caller, &coroutine);
}

static void with_seccomp_filter(void) {
    struct sock_filter allow = BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW);
    prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
    REQUIRE(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){1, &allow}) == 0);
    read_a_letter();
}

/* Not a sleeper: it runs the rest of its arguments, with ptrace forbidden. */
static void without_ptrace(void) {
    struct sock_filter rules[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_ptrace, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
    REQUIRE(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){4, rules}) == 0);
    execv(scenario_arguments[2], scenario_arguments + 2);
}

static void in_chroot(void) {
    REQUIRE(chroot(".") == 0);
    read_a_letter();
}

static void as_nobody(void) {
    REQUIRE(setgid(65534) == 0 && setuid(65534) == 0);
    read_a_letter();
}

SCENARIOS_MAIN(SCENARIO(in_nanosleep), SCENARIO(in_poll), SCENARIO(in_select),
               SCENARIO(in_epoll_wait), SCENARIO(in_sem_timedwait), SCENARIO(in_sigtimedwait),
               SCENARIO(in_sigsuspend), SCENARIO(read_a_letter), SCENARIO(in_write),
               SCENARIO(in_writev), SCENARIO(in_recv_all), SCENARIO(after_main_has_ended),
               SCENARIO(under_deep_stack), SCENARIO(in_signal_handler),
               SCENARIO(with_loader_locked), SCENARIO(in_coroutine), SCENARIO(with_seccomp_filter),
               SCENARIO(in_handler_after_sleep), SCENARIO(with_low_descriptors),
               SCENARIO(without_ptrace), SCENARIO(in_chroot), SCENARIO(as_nobody))
