/* Starts the program argv[2] in the way that argv[1] names. */
#define _GNU_SOURCE
#include <fcntl.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

int main(int argc, char** argv) {
    if (argc != 3) {
        return 2;
    }
    static char* way;
    way = strdup(argv[1]); /* So that its profile is not empty. */
    char** words = argv + 2;
    pid_t child = 0;
    if (strcmp(way, "execv") == 0) {
        execv(words[0], words);
    } else if (strcmp(way, "execvp") == 0) {
        execvp(words[0], words);
    } else if (strcmp(way, "fexecve") == 0) {
        fexecve(open(words[0], O_RDONLY), words, environ);
    } else if (strcmp(way, "posix_spawn") == 0) {
        posix_spawn(&child, words[0], NULL, NULL, words, environ);
    } else if (strcmp(way, "posix_spawnp") == 0) {
        posix_spawnp(&child, words[0], NULL, NULL, words, environ);
    } else if (strcmp(way, "system") == 0) {
        return system(words[0]) != 0;
    }
    int status = 1;
    wait(&status);
    return status != 0;
}
