// Threads that allocate while something awkward goes on. Each scenario ends with nothing live in
// `churn`, so a lost or doubled event shows.
#include <dlfcn.h>
#include <link.h>
#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <mutex>
#include <stdexcept>
#include <string>
#include <thread>
#include <vector>

#include "scenario.h"

namespace {

constexpr int thread_count = 4;
std::atomic<bool> done;

void* churn(std::size_t size) {
    return keep(malloc(size));
}

template <typename Work>
void in_threads(Work work) {
    std::vector<std::thread> threads;
    threads.reserve(thread_count);
    for (int number = 0; number < thread_count; ++number) {
        threads.emplace_back(work, number);
    }
    for (std::thread& thread : threads) {
        thread.join();
    }
}

/// One thread does `work`, and the others allocate until it has finished.
template <typename Work>
void amid_allocations(Work work) {
    in_threads([&](int number) {
        if (number == 0) {
            work();
            done = true;
        }
        for (std::size_t size = 0; !done; ++size) {
            free(churn(size % 3000));
        }
    });
}

std::mutex held_over_fork;

}  // namespace

static void forks() {
    pthread_atfork([] { held_over_fork.lock(); }, [] { held_over_fork.unlock(); },
                   [] { held_over_fork.unlock(); });
    std::thread holder([] {
        while (!done) {
            usleep(100);
            const std::lock_guard lock(held_over_fork);
            free(churn(5));
        }
    });
    amid_allocations([] {
        for (int round = 0; round < 30; ++round) {
            if (fork() == 0) {
                std::thread([] { free(churn(7)); }).join();
                _exit(0);
            }
            int status = -1;
            REQUIRE(wait(&status) > 0 && status == 0);
        }
    });
    holder.join();
}

/// The arguments are two builds of plugin.c, which take turns at the same address.
static void libraries() {
    in_threads([](int number) {
        for (int round = 0; round < 50; ++round) {
            void* library = dlopen(scenario_arguments[2 + (number + round) % 2], RTLD_NOW);
            REQUIRE(library != nullptr);
            void* function = dlsym(library, "plugin_entry");
            REQUIRE(function != nullptr);
            reinterpret_cast<void (*)()>(function)();
            dlclose(library);
            dl_iterate_phdr([](auto...) { return free(churn(9)), 1; }, nullptr);
        }
    });
}

static void thread_exits() {
    static pthread_key_t key;
    // It sets the key again, so that it runs in every round of destructors.
    pthread_key_create(&key, [](void* value) {
        free(churn(11));
        pthread_setspecific(key, value);
    });
    for (int wave = 0; wave < 50; ++wave) {
        in_threads([](int number) {
            thread_local const std::unique_ptr<void, decltype(&free)> owned(churn(13), free);
            pthread_setspecific(key, &key);
            if (number == 0) {
                pthread_exit(nullptr);
            }
        });
    }
}

static void foreign_frees() {
    static std::atomic<void*> slots[64];
    in_threads([](int number) {
        for (std::size_t round = 0; round < 100'000; ++round) {
            void* other = slots[(round * 7 + number) % 64].exchange(churn(round % 100));
            free(round % 3 == 0 ? realloc(other, 200) : other);
        }
    });
    for (void* block : slots) {
        free(block);
    }
}

static void exceptions() {
    in_threads([](int) {
        for (int round = 0; round < 2000; ++round) {
            try {
                const std::unique_ptr<void, decltype(&free)> owned(churn(17), free);
                throw std::runtime_error(std::string(100, 'x'));
            } catch (const std::runtime_error&) {
                free(churn(19));
            }
        }
    });
}

/// The signal comes to a thread that is most likely inside the profiler.
static void terminated() {
    keep(malloc(12345));
    std::thread victim([] {
        for (;;) {
            free(churn(23));
        }
    });
    usleep(50'000);
    pthread_kill(victim.native_handle(), SIGHUP);
    victim.join();
}

static void exit_amid_threads() {
    amid_allocations([] {
        usleep(50'000);
        exit(0);
    });
}

/// The first round leaves the C library with all that it keeps for threads.
static void starts_amid_threads() {
    in_threads([](int /*number*/) { usleep(10'000); });
    VALGRIND_TAKE_DETAILED_SNAPSHOT;
    amid_allocations([] {
        usleep(30'000);
        VALGRIND_START_MEM_RECORDING;
        usleep(10'000);
    });
    VALGRIND_TAKE_DETAILED_SNAPSHOT;
}

SCENARIOS_MAIN(SCENARIO(forks), SCENARIO(libraries), SCENARIO(thread_exits),
               SCENARIO(foreign_frees), SCENARIO(exceptions), SCENARIO(terminated),
               SCENARIO(exit_amid_threads), SCENARIO(starts_amid_threads))
