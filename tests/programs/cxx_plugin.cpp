// For a C program to load, so that the C++ runtime is visible to this library alone.
#include <new>

extern "C" int throws_and_keeps() {
    static void* volatile kept = operator new(300);
    try {
        kept = operator new(static_cast<std::size_t>(kept != nullptr) << 60);
    } catch (const std::bad_alloc&) {
        return 1;
    }
    return 0;
}
