/* For linking statically, where the only blocks are those that a program declares. */
#include <stddef.h>
#include <sys/mman.h>

#include <valgrind/heapscope.h>

static void* volatile registry;
static __thread void* volatile scratch;

static void* take(size_t bytes) {
    void* block = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    VALGRIND_MALLOCLIKE_BLOCK(block, bytes, 0, 1);
    return block;
}

int main(void) {
    registry = take(100);
    scratch = take(200);
    VALGRIND_INSPECT_HEAP;
    return 0;
}
