// Only the blocks of 10, 20 and 40 bytes are allocated under a guard. It is C++98.
#include <valgrind/heapscope.h>

#include <cstdio>
#include <cstdlib>

void* volatile kept;

int main() {
    kept = std::malloc(1);
    {
        const heapscope::ScopedRecording outer;
        kept = std::malloc(10);
        {
            const heapscope::ScopedRecording inner;
            kept = std::malloc(20);
        }
        kept = std::malloc(40);
    }
    kept = std::malloc(2);
    std::printf("%lu\n", VALGRIND_RECORDED_HEAP_BYTES);
}
