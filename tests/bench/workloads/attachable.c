/* Makes a workload wait for `heapscope attach`. Link it with --wrap=main.
 *
 * It writes its pid to the file `ready`, and allocates until the file `go` appears. Then it runs
 * the workload, and writes to `timing` its longest pause before that and the workload's own time.
 */
#include <fcntl.h>
#include <time.h>
#include <unistd.h>

#include "workload.h"

#ifdef __cplusplus
extern "C" {
#endif

int real_main(int argc, char** argv) __asm__("__real_main");
int wrapped_main(int argc, char** argv) __asm__("__wrap_main");

#ifdef __cplusplus
}
#endif

static double seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static int create(const char* name) {
    return open(name, O_WRONLY | O_CREAT, 0600);
}

int wrapped_main(int argc, char** argv) {
    dprintf(create("ready"), "%d\n", getpid());
    double pause = 0;
    double before = seconds();
    for (long round = 0; round % 1024 != 0 || access("go", F_OK) != 0; ++round) {
        void* block = malloc(8 + round % 4096);
        KEEP(block, 0);
        free(block);
        const double now = seconds();
        pause = now - before > pause ? now - before : pause;
        before = now;
    }
    const int status = real_main(argc, argv);
    dprintf(create("timing"), "%f %f\n", pause, seconds() - before);
    return status;
}
