/* Sleeps in read() between one-letter commands, and answers each with its pid:
 *   a  keep 1000 bytes in keep_small     b  keep 100000 bytes in keep_large
 *   f  fork a worker that only sleeps    u  the same, as the user nobody
 *   j  the same, in a chroot             The worker answers these three.
 *   n  become nobody                     d  use up all descriptors, or give them back */
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

enum { nobody = 65534, longest_life_seconds = 120 };

static void* volatile kept;

static void keep_small(void) {
    kept = malloc(1000);
}

static void keep_large(void) {
    kept = malloc(100000);
}

static void answer(void) {
    char line[16];
    if (write(STDOUT_FILENO, line, snprintf(line, sizeof line, "%d\n", getpid())) < 0) {
        exit(1);
    }
}

static void become_nobody(void) {
    if (setgid(nobody) != 0 || setuid(nobody) != 0) {
        exit(1);
    }
}

static void toggle_descriptors(void) {
    struct rlimit limit;
    getrlimit(RLIMIT_NOFILE, &limit);
    limit.rlim_cur = limit.rlim_cur == 3 ? 256 : 3;
    setrlimit(RLIMIT_NOFILE, &limit);
}

static void be_worker(char kind) {
    if (kind == 'u') {
        become_nobody();
    } else if (kind == 'j' && chroot(".") != 0) {
        exit(1);
    }
    answer();
    sleep(longest_life_seconds);
    exit(0);
}

int main(void) {
    char command = 0;
    while (read(STDIN_FILENO, &command, 1) == 1) {
        if (command == 'f' || command == 'u' || command == 'j') {
            if (fork() == 0) {
                be_worker(command);
            }
            continue;
        }
        if (command == 'a') {
            keep_small();
        } else if (command == 'b') {
            keep_large();
        } else if (command == 'n') {
            become_nobody();
        } else if (command == 'd') {
            toggle_descriptors();
        }
        answer();
    }
    return 0;
}
