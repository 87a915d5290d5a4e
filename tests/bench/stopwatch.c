/* stopwatch FILE COMMAND... writes the command's wall seconds, CPU seconds and peak resident KiB.
 * Linux counts the memory of a process before its exec too, so the parent has to be this small. */
#include <stdio.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static double seconds(struct timeval time) {
    return (double)time.tv_sec + (double)time.tv_usec / 1e6;
}

int main(int argc, char** argv) {
    if (argc < 3) {
        fputs("usage: stopwatch FILE COMMAND...\n", stderr);
        return 2;
    }
    const double start = now();
    const pid_t child = fork();
    if (child == 0) {
        execvp(argv[2], argv + 2);
        perror(argv[2]);
        _exit(127);
    }
    int status = 0;
    struct rusage usage;
    FILE* file = child > 0 && wait4(child, &status, 0, &usage) > 0 ? fopen(argv[1], "w") : NULL;
    if (file == NULL) {
        perror("stopwatch");
        return 2;
    }
    fprintf(file, "%f %f %ld\n", now() - start, seconds(usage.ru_utime) + seconds(usage.ru_stime),
            usage.ru_maxrss);
    fclose(file);
    return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}
