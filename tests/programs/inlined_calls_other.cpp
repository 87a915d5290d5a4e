// The second source file of inlined_calls.cpp. Link-time optimisation inlines across the two.
#include <cstdlib>

extern void* volatile kept;

[[gnu::always_inline]] static inline void reserve(std::size_t bytes) {
    kept = std::calloc(bytes, 1);  // in reserve
}

void* from_other_file(std::size_t bytes) {
    reserve(bytes);  // in from_other_file
    return kept;
}
