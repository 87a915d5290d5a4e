// Recursion, inlining, a wrapper, library calls, and sites that rise and fall between steps.
// Usage: export_shapes SCALE [hang]
#include <unistd.h>
#include <valgrind/heapscope.h>

#include <array>
#include <cstdlib>
#include <vector>

namespace {

std::array<void* volatile, 64> kept;
std::size_t kept_count = 0;

void* wrapper(std::size_t bytes) {
    return kept[kept_count++] = std::malloc(bytes);
}

[[gnu::always_inline]] inline void inlined(std::size_t bytes) {
    kept[kept_count++] = std::malloc(bytes);
}

void descend(int depth) {
    inlined(1000);
    wrapper(300);
    if (depth > 0) {
        descend(depth - 1);
    }
}

void extend(std::vector<double>& values, std::size_t count) {
    values.resize(values.size() + count);
}

void* set_up() {
    return std::malloc(50'000);
}

void spike() {
    void* volatile block = std::malloc(900'000);
    std::free(block);
}

}  // namespace

int main(int argc, char** argv) {
    const std::size_t scale = std::strtoul(argv[1], nullptr, 10);
    std::vector<double> values;
    void* early = set_up();
    VALGRIND_TAKE_NAMED_SNAPSHOT("step");
    std::free(early);
    for (int step = 0; step < 3; ++step) {
        descend(2);
        extend(values, 500 * scale);
        spike();
        VALGRIND_TAKE_NAMED_SNAPSHOT("step");
    }
    if (argc > 2) {
        wrapper(7777);
        sleep(60);
    }
}
