// Carries out a command from each line of its input, and answers with its pid.
#include <dlfcn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <thread>

#include "scenario.h"

extern "C" {

static void* volatile freed_at_exit;
static void* volatile earlier;
static void* library;
static void* (*volatile kept_malloc)(size_t);
static void (*volatile kept_free)(void*);

[[gnu::noinline]] void with_each_function() {
    void* aligned = nullptr;
    keep(malloc(1));
    keep(calloc(1, 10));
    keep(realloc(keep(malloc(7)), 100));
    REQUIRE(posix_memalign(&aligned, 64, 1000) == 0);
    keep(aligned);
    keep(new char[10000]);
    free(keep(malloc(999)));
    delete static_cast<long*>(keep(new long));
}

[[gnu::noinline]] void by_c_library() {
    keep(strdup(static_cast<char*>(keep(const_cast<char*>("12345678")))));
}

[[gnu::noinline]] void by_lookup() {
    keep(reinterpret_cast<void* (*)(size_t)>(dlsym(RTLD_DEFAULT, "malloc"))(300));
}

[[gnu::noinline]] void by_variables() {
    kept_free(keep(malloc(3000)));
    keep(kept_malloc(200));
    REQUIRE(kept_free == free);
}

[[gnu::noinline]] void with_mallocx() {
    keep(reinterpret_cast<void* (*)(size_t, int)>(dlsym(RTLD_DEFAULT, "mallocx"))(400, 0));
}

[[gnu::noinline]] void in_child() {
    keep(malloc(77));
}

[[gnu::noinline]] void in_thread() {
    keep(malloc(55));
}

[[gnu::noinline]] void with_mmap() {
    keep(mmap(nullptr, 8192, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
}

}  // extern "C"

static void answer() {
    std::array<char, 16> text{};
    const int length = snprintf(text.data(), text.size(), "%d\n", getpid());
    REQUIRE(write(STDOUT_FILENO, text.data(), length) == length);
}

static bool is(const char* line, const char* command) {
    return strncmp(line, command, strlen(command)) == 0;
}

int main(int /*argc*/, char** argv) {
    atexit([] { free(freed_at_exit); });
    earlier = malloc(40);
    kept_malloc = malloc;
    kept_free = free;
    std::array<char, 4096> buffer{};
    const char* line = buffer.data();
    for (ssize_t length = 0; (length = read(STDIN_FILENO, buffer.data(), 4095)) > 0; answer()) {
        buffer[length - 1] = '\0';
        if (is(line, "allocate")) {
            with_each_function();
            by_c_library();
            by_lookup();
            by_variables();
            with_mmap();
        } else if (is(line, "mallocx")) {
            with_mallocx();
        } else if (is(line, "thread")) {
            std::thread(in_thread).join();
        } else if (is(line, "load ")) {
            library = dlopen(line + strlen("load "), RTLD_LAZY);
            reinterpret_cast<void (*)()>(dlsym(library, "plugin_entry"))();
        } else if (is(line, "unload")) {
            dlclose(library);
        } else if (is(line, "grow earlier")) {
            earlier = realloc(earlier, 5000);
        } else if (is(line, "free at exit")) {
            freed_at_exit = malloc(123);
        } else if (is(line, "step")) {
            VALGRIND_TAKE_NAMED_SNAPSHOT("step");
        } else if (is(line, "close all")) {
            closefrom(3);
        } else if (is(line, "fork")) {
            // The child takes the commands until it is told to quit.
            if (fork() == 0) {
                in_child();
            } else {
                wait(nullptr);
            }
        } else if (is(line, "daemon")) {
            REQUIRE(daemon(1, 1) == 0);
        } else if (is(line, "exec")) {
            answer();
            execv(argv[0], argv);
        } else if (is(line, "quit")) {
            _Exit(0);
        }
    }
    return 0;
}
