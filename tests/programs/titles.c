/* Does to its arguments what the first one says. */
#define _GNU_SOURCE
#include <poll.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

static char* area;
static size_t room;

/* As servers do, it moves the environment away and takes its place too. */
static void claim_area(char** argv) {
    area = argv[0];
    for (char** variable = environ; *variable != NULL; ++variable) {
        room = (size_t)(*variable - area) + strlen(*variable);
        *variable = strdup(*variable);
    }
}

static void set_title(const char* title) {
    strncpy(area, title, room);
}

static void fork_worker(const char* title) {
    if (fork() == 0) {
        if (title != NULL) {
            set_title(title);
        }
        _exit(0);
    }
    wait(NULL);
}

static void serve_requests(void) {
    for (int request = 0; request < 20000; ++request) {
        char title[200];
        snprintf(title, sizeof title, "worker: request %0150d", request);
        set_title(title);
        poll(NULL, 0, 0);
    }
    set_title("worker: idle");
    pause();
}

/* It cannot return, since its callers' frames may lie in the same page. */
static void hide_area(void) {
    mprotect(area - (uintptr_t)area % 4096, 4096, PROT_NONE);
    poll(NULL, 0, 0);
    _exit(0);
}

int main(int argc, char** argv) {
    const char* mode = strdup(argv[1]);
    claim_area(argv);
    if (strcmp(mode, "workers") == 0) {
        set_title("master   ");
        fork_worker("worker: one");
        fork_worker(NULL);
    } else if (strcmp(mode, "long") == 0) {
        memset(area, 'x', room);
    } else if (strcmp(mode, "parse") == 0) {
        while (getopt(argc, argv, "v") != -1) {
        }
        strtok(argv[0], "/");
        strtok(argv[argc - 1], ",");
    } else if (strcmp(mode, "requests") == 0) {
        serve_requests();
    } else if (strcmp(mode, "hide") == 0) {
        /* This keeps the frames that are still needed out of the arguments' page. */
        volatile char padding[8192];
        padding[0] = 0;
        hide_area();
    }
    return 0;
}
