/* Prints what posix_spawn and posix_spawnp say to a file. Their oldest versions give a file that
 * is no program to the shell. */
#include <spawn.h>
#include <stdio.h>

int main(int argc, char** argv, char** environment) {
    pid_t child = 0;
    printf("%d\n", posix_spawn(&child, argv[argc - 1], NULL, NULL, argv + 1, environment));
    printf("%d\n", posix_spawnp(&child, argv[argc - 1], NULL, NULL, argv + 1, environment));
    return 0;
}
