// Allocates through inlined functions in two source files. A comment names each line of the stacks.
// With -DMAIN=NAME it is a library.
#include <cstdlib>
#include <map>
#include <string>

#ifndef MAIN
#define MAIN main
#endif

void* from_other_file(std::size_t bytes);

void* volatile kept;
volatile std::size_t wanted = 1001;

namespace {

struct Store {
    void fill(std::size_t bytes);
};

[[gnu::always_inline]] inline void Store::fill(std::size_t bytes) {
    kept = std::malloc(bytes);  // in fill
}

[[gnu::always_inline]] inline void prepare() {
    Store().fill(wanted);  // in prepare
}

}  // namespace

// Nothing calls it, so that --gc-sections leaves debug information for code that is gone.
void discarded(std::map<std::string, std::string>& names) {
    for (int i = 0; i < 9; ++i) {
        names[std::to_string(i)] += names[std::to_string(i * i)] + "?";
    }
}

extern "C" [[gnu::noinline]] void take_step() {
    prepare();                           // in take_step, first
    kept = from_other_file(wanted + 1);  // in take_step, second
}

int MAIN() {
    take_step();  // in main
    return kept == nullptr ? 1 : 0;
}
