/* A C program with its own malloc, which uses the C++ operators if there are any. */
#include <stddef.h>

void* __libc_malloc(size_t bytes);
void* _Znwm(size_t bytes) __attribute__((weak));
void _ZdlPv(void* block) __attribute__((weak));

void* malloc(size_t bytes) {
    return __libc_malloc(bytes);
}

int main(void) {
    if (_Znwm != NULL) {
        _ZdlPv(_Znwm(10));
    }
    return 0;
}
