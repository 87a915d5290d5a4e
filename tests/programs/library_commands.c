/* Obeys lines from its input, and answers each with "done": `load PATH`, `call FUNCTION`, `close`.
 */
#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

int main(void) {
    void* library = NULL;
    char command[16];
    char argument[4096];
    while (scanf("%15s", command) == 1) {
        if (strcmp(command, "close") == 0) {
            dlclose(library);
        } else if (scanf("%4095s", argument) != 1) {
            return 2;
        } else if (strcmp(command, "load") == 0) {
            library = dlopen(argument, RTLD_NOW);
        } else {
            ((void (*)(void))dlsym(library, argument))();
        }
        puts("done");
        fflush(stdout);
    }
    return 0;
}
