// What the compiler and the standard headers call, beyond the core's memcpy, memmove and memset.
#include "heapscope/tool/valgrind.h"

extern "C" {

std::size_t strlen(const char* text) {
    return VG_(strlen)(text);
}

int memcmp(const void* left, const void* right, std::size_t bytes) {
    return VG_(memcmp)(left, right, bytes);
}

int bcmp(const void* left, const void* right, std::size_t bytes) {
    return VG_(memcmp)(left, right, bytes);
}

void* memchr(const void* memory, int byte, std::size_t bytes) {
    const auto* next = static_cast<const unsigned char*>(memory);
    for (const unsigned char* end = next + bytes; next != end; ++next) {
        if (*next == static_cast<unsigned char>(byte)) {
            return const_cast<unsigned char*>(next);
        }
    }
    return nullptr;
}

// Clang refers to it from the virtual table of an abstract class.
void pure_virtual() __asm__("__cxa_pure_virtual");

void pure_virtual() {
    VG_(tool_panic)("a pure virtual function was called");
}

}  // extern "C"

// Without optimisation, libstdc++'s bounds checks stay in even where they cannot fail.
namespace std {

void __throw_out_of_range_fmt(const char* /*format*/, ...) {
    VG_(tool_panic)("an index is out of range");
}

}  // namespace std
