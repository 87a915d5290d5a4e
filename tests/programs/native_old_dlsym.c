/* A preloaded library whose dlsym gives posix_spawn's oldest version, as glibc's did before 2.36.
 */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <string.h>

void* dlsym(void* handle, const char* name) {
    if (strncmp(name, "posix_spawn", strlen("posix_spawn")) == 0) {
        return dlvsym(handle, name, "GLIBC_2.2.5");
    }
    void* (*real)(void*, const char*) =
        (void* (*)(void*, const char*))dlvsym(RTLD_NEXT, "dlsym", "GLIBC_2.2.5");
    return real(handle, name);
}
