/* Maps 64 KiB, touches a page of it and unmaps it. Argument: how often. */
#include <sys/mman.h>

#include "workload.h"

int main(int argc, char** argv) {
    enum { bytes = 64 << 10 };
    for (long left = argument(argc, argv, 1); left > 0; --left) {
        char* area = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        if (area == MAP_FAILED) {
            return 1;
        }
        *(volatile char*)area = 1;
        munmap(area, bytes);
    }
    return 0;
}
