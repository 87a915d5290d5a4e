// Without optimisation, libstdc++'s bounds checks stay in even where they cannot fail, and this
// library does not link libstdc++. Hidden, or it would replace the program's own function.
#include <cstdlib>

[[noreturn, gnu::visibility("hidden")]] void out_of_range(const char* format, ...) asm(
    "_ZSt24__throw_out_of_range_fmtPKcz");

void out_of_range(const char* /*format*/, ...) {
    std::abort();
}

// Clang refers to it from the virtual table of an abstract class.
[[noreturn, gnu::visibility("hidden")]] void pure_virtual() asm("__cxa_pure_virtual");

void pure_virtual() {
    std::abort();
}
