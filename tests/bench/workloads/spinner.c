/* One thread spins until the other has slept many times. Argument: the sleeps. */
#include <pthread.h>
#include <stdatomic.h>
#include <unistd.h>

#include "workload.h"

static atomic_int done;

static void* spin(void* unused) {
    while (!atomic_load(&done)) {
    }
    return unused;
}

int main(int argc, char** argv) {
    const long sleeps = argument(argc, argv, 1);
    pthread_t spinner;
    pthread_create(&spinner, NULL, spin, NULL);
    for (long count = 0; count < sleeps; ++count) {
        usleep(100);
    }
    atomic_store(&done, 1);
    pthread_join(spinner, NULL);
    printf("%ld\n", sleeps);
    return 0;
}
