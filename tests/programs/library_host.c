// library_host load|call|remove|fork LIBRARY
// Loads a library. All but "load" call its `int enter()`; "remove" deletes the file before that,
// and "fork" has a child afterwards.
#include <dlfcn.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

int main(int count, char** arguments) {
    void* library = count == 3 ? dlopen(arguments[2], RTLD_NOW) : NULL;
    if (library == NULL) {
        return 2;
    }
    const char* action = arguments[1];
    if (strcmp(action, "load") == 0) {
        return 0;
    }
    if (strcmp(action, "remove") == 0 && unlink(arguments[2]) != 0) {
        return 2;
    }
    int (*enter)(void) = (int (*)(void))dlsym(library, "_Z5enterv");
    const int status = enter();
    if (strcmp(action, "fork") == 0 && fork() > 0) {
        wait(NULL);
    }
    return status;
}
