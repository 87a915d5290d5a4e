/* Loads each library that it is given and calls its `exercise`. A "-" unloads the latest one. */
#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

int main(int argc, char** argv) {
    void* library = NULL;
    for (int i = 1; i < argc; ++i) {
        if (strcmp(argv[i], "-") == 0) {
            dlclose(library);
        } else if ((library = dlopen(argv[i], RTLD_LAZY)) == NULL) {
            puts(dlerror());
            return 1;
        } else {
            int (*exercise)(void) = (int (*)(void))dlsym(library, "exercise");
            if (exercise != NULL && exercise() != 0) {
                return 1;
            }
        }
    }
    return 0;
}
