/* Prints its pid, then the number of each signal that it gets, until SIGTERM ends it with 7. */
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

int main(void) {
    sigset_t all;
    int number = 0;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, NULL);
    alarm(60);
    setvbuf(stdout, NULL, _IONBF, 0);
    printf("%d\n", getpid());
    while (sigwait(&all, &number) == 0 && number != SIGTERM && number != SIGALRM) {
        printf("%d\n", number);
    }
    return 7;
}
