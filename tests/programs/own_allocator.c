/* An allocator in the executable that is locked round fork, as jemalloc is. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static _Alignas(16) char heap[1 << 20];
static size_t used;

static void lock(void) {
    pthread_mutex_lock(&mutex);
}

static void unlock(void) {
    pthread_mutex_unlock(&mutex);
}

void* malloc(size_t size) {
    lock();
    void* block = heap + used;
    used += (size + 15) / 16 * 16;
    unlock();
    return block;
}

void* calloc(size_t nmemb, size_t size) {
    return malloc(nmemb * size);
}

void free(void* ptr) {
    (void)ptr;
}

int main(void) {
    pthread_atfork(lock, unlock, unlock);
    if (fork() == 0) {
        struct stat tasks;
        stat("/proc/self/task", &tasks);
        printf("the child has %d threads\n", (int)tasks.st_nlink - 2);
        return 0;
    }
    return wait(NULL) < 0;
}
