/* Has BYTES of thread-local data, in the static block even if it is built as a plug-in. As a
 * program, it prints how many threads it has. */
#include <dirent.h>
#include <stdio.h>

#ifndef BYTES
#define BYTES 1
#endif

__attribute__((tls_model("initial-exec"))) __thread volatile char data[BYTES];

int main(void) {
    DIR* tasks = opendir("/proc/self/task");
    int count = (unsigned char)data[0];
    for (const struct dirent* entry; (entry = readdir(tasks)) != NULL;) {
        count += entry->d_name[0] != '.';
    }
    printf("%d\n", count);
    return closedir(tasks);
}
