/* Calls whose addresses the tests look up. An argument names a plugin to call too. */
#include <dlfcn.h>
#include <stdlib.h>

void* volatile kept;

static void* wrapper(size_t bytes) {
    return malloc(bytes);
}

__attribute__((section("other_code"))) static void outside_text(void) {
    kept = malloc(7);
}

int main(int argc, char** argv) {
    outside_text();
    for (int i = 0; i < 3; ++i) {
        kept = wrapper(100);
    }
    if (argc > 1) {
        void (*entry)(void) = (void (*)(void))dlsym(dlopen(argv[1], RTLD_NOW), "plugin_entry");
        entry();
    }
    return 0;
}
