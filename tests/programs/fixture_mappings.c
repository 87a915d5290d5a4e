/* The program behind tests/fixtures/version1-mappings.hsp; the README there has the commands. */
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <valgrind/heapscope.h>

static void* do_nothing(void* unused) {
    return unused;
}

static void* map_buffer(int protection) {
    return mmap(NULL, 65536, protection, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

int main(void) {
    char* table = memset(malloc(5000), 1, 5000);
    VALGRIND_START_MEM_RECORDING;
    map_buffer(PROT_NONE);
    pthread_t thread;
    pthread_create(&thread, NULL, do_nothing, NULL);
    for (int step = 0; step < 8; ++step) {
        memset(map_buffer(PROT_READ | PROT_WRITE), 1, 16384);
        VALGRIND_TAKE_NAMED_SNAPSHOT("step");
    }
    VALGRIND_INSPECT_HEAP;
    free(table);
    return pthread_join(thread, NULL);
}
