// whole_heap SCENARIO: heaps whose peak lies outside what is recorded. None writes to its blocks.
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>
#include <valgrind/heapscope.h>

static void* volatile kept;

static void hold_briefly(size_t bytes) {
    void* volatile block = malloc(bytes);
    free(block);
}

static void take_steps(void) {
    VALGRIND_START_MEM_RECORDING;
    for (int step = 0; step < 20; ++step) {
        VALGRIND_TAKE_NAMED_SNAPSHOT("step");
        hold_briefly(1000);
    }
    VALGRIND_STOP_MEM_RECORDING;
}

static void fill_cache(void** cache, int entries) {
    for (int i = 0; i < entries; ++i) {
        VALGRIND_TAKE_NAMED_SNAPSHOT("step");
        cache[i] = malloc(100000);
    }
}

int main(int argc, char** argv) {
    const char* scenario = argc > 1 ? argv[1] : "";
    kept = malloc(argc > 2 ? strtoul(argv[2], NULL, 10) : 5000000);
    if (strcmp(scenario, "before") == 0) {
        hold_briefly(2000000);
    } else if (strcmp(scenario, "small") == 0) {
        void* blocks[1000];
        for (int i = 0; i < 1000; ++i) {
            blocks[i] = malloc(100);
        }
        for (int i = 0; i < 1000; ++i) {
            free(blocks[i]);
        }
    } else if (strcmp(scenario, "cache") == 0) {
        void* cache[30];
        VALGRIND_START_MEM_RECORDING;
        fill_cache(cache, 30);
        VALGRIND_STOP_MEM_RECORDING;
        for (int i = 0; i < 30; ++i) {
            free(cache[i]);
        }
    }
    if (strcmp(scenario, "never") != 0) {
        take_steps();
    }
    if (strcmp(scenario, "after") == 0) {
        hold_briefly(3000000);
    } else if (strcmp(scenario, "fork") == 0) {
        hold_briefly(9000000);
        VALGRIND_START_MEM_RECORDING;
        void* volatile inherited = malloc(700);
        if (fork() == 0) {
            hold_briefly(4000000);
            _exit(0);
        }
        wait(NULL);
        free(inherited);
    }
    free(kept);
    return 0;
}
