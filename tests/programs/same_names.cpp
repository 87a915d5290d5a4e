// Functions that share a name: overloads, a template's instances, and the static `init` of each of
// the files same_names_a.c and same_names_b.c. Only the second `init` grows.
#include <valgrind/heapscope.h>

#include <cstdlib>
#include <vector>

extern "C" void start_a();
extern "C" void step_b();

void* volatile kept;

void reserve(int count) {
    kept = std::malloc(count);
}

void reserve(double share) {
    kept = std::malloc(static_cast<std::size_t>(share * 1000));
}

template <typename Item>
void make() {
    kept = std::malloc(100 * sizeof(Item));
}

int main() {
    start_a();
    reserve(3000);
    reserve(0.5);
    make<char>();
    make<double>();
    const std::vector<int> table(64);
    for (int step = 0; step < 12; ++step) {
        VALGRIND_TAKE_NAMED_SNAPSHOT("step");
        step_b();
    }
}
