// The program behind tests/fixtures/version1.*; the README there has the commands.
#include <valgrind/heapscope.h>

#include <cstdlib>
#include <cstring>
#include <vector>

namespace {

void* kept[5];

__attribute__((noinline)) void advance(int step) {
    kept[step] = strdup("one more step");
}

}  // namespace

int main() {
    VALGRIND_START_MEM_RECORDING;
    std::vector<double> mesh(1000);
    for (int step = 0; step < 5; ++step) {
        VALGRIND_TAKE_NAMED_SNAPSHOT("step");
        advance(step);
    }
    std::free(kept[0]);
    return mesh[0] == 0 && kept[4] != nullptr ? 0 : 1;
}
