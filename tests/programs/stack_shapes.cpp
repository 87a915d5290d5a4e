// Stacks that a careless cache would mistake for each other.
#include <alloca.h>
#include <ucontext.h>

#include <csetjmp>
#include <csignal>
#include <stdexcept>
#include <thread>
#include <vector>

#include "scenario.h"

#define OWN_FRAME __attribute__((noinline))

namespace {

constexpr int rounds = 50;

OWN_FRAME void leaf() {
    free(keep(malloc(10)));
    keep(nullptr);
}

OWN_FRAME void descend(unsigned path, int depth) {
    if (depth == 0) {
        leaf();
    } else if ((path & 1) != 0) {
        descend(path >> 1, depth - 1);
        keep(&path);
    } else {
        descend(path >> 1, depth - 1);
    }
    keep(nullptr);
}

/// Moves the stack pointer to `floor`, over the stale frames of earlier calls.
OWN_FRAME void sink_to(const char* floor) {
    const char* here = static_cast<const char*>(__builtin_frame_address(0));
    keep(alloca(static_cast<std::size_t>(here - floor)));
    leaf();
    keep(nullptr);
}

OWN_FRAME void sink_from_deeper(const char* floor) {
    char padding[512];
    keep(padding);
    sink_to(floor);
    keep(nullptr);
}

OWN_FRAME void realigned(std::size_t size) {
    alignas(128) char block[128];
    keep(block);
    keep(alloca(size));
    leaf();
    keep(nullptr);
}

std::jmp_buf landing;

OWN_FRAME void jump_from(int depth) {
    leaf();
    if (depth > 0) {
        jump_from(depth - 1);
    } else if (keep(&depth) != nullptr) {
        std::longjmp(landing, 1);
    }
    keep(nullptr);
}

OWN_FRAME void throw_from(int depth) {
    const std::vector<int> cleaned_up(3);
    if (depth == 0) {
        throw std::runtime_error("a message too long to be stored inline");
    }
    if (keep(&depth) != nullptr) {
        throw_from(depth - 1);
    }
}

ucontext_t scheduler;
ucontext_t coroutines[2];

void coroutine(int which) {
    for (int round = 0; round < rounds; ++round) {
        descend(static_cast<unsigned>(round % 4), 2 + which);
        swapcontext(&coroutines[which], &scheduler);
    }
}

}  // namespace

static void recursion() {
    for (unsigned round = 0; round < 4000; ++round) {
        descend(round * 7 % 128, static_cast<int>(round % 45));
    }
}

static void variable_frames() {
    const char* floor = static_cast<const char*>(__builtin_frame_address(0)) - 8192;
    for (std::size_t round = 0; round < rounds; ++round) {
        sink_from_deeper(floor);
        sink_to(floor);
        realigned(16 * (round % 9));
    }
}

static void signal_handlers() {
    static char alternate[1 << 16];
    const stack_t stack{alternate, 0, sizeof alternate};
    sigaltstack(&stack, nullptr);
    for (int round = 0; round < rounds; ++round) {
        struct sigaction action {};
        action.sa_handler = [](int) { leaf(); };
        action.sa_flags = round % 4 < 2 ? SA_ONSTACK : 0;
        sigaction(SIGUSR1, &action, nullptr);
        raise(SIGUSR1);
        leaf();
        raise(SIGUSR1);
    }
}

static void long_jumps() {
    for (volatile int round = 0; round < rounds; round = round + 1) {
        if (setjmp(landing) == 0) {
            jump_from(round % 5);
        }
        leaf();
    }
}

static void exceptions() {
    for (int round = 0; round < rounds; ++round) {
        try {
            throw_from(round % 4);
        } catch (const std::exception&) {
            leaf();
        }
    }
}

static void switched_stacks() {
    std::vector<char> stacks[2];
    for (int which = 0; which < 2; ++which) {
        stacks[which].resize(1 << 16);
        getcontext(&coroutines[which]);
        coroutines[which].uc_stack = {stacks[which].data(), 0, stacks[which].size()};
        makecontext(&coroutines[which], reinterpret_cast<void (*)()>(coroutine), 1, which);
    }
    for (int round = 0; round < 2 * rounds; ++round) {
        swapcontext(&scheduler, &coroutines[round % 2]);
    }
}

/// Later threads reuse the stacks of earlier ones.
static void threads() {
    for (unsigned wave = 0; wave < 3; ++wave) {
        std::vector<std::thread> workers;
        workers.reserve(4);
        for (unsigned worker = 0; worker < 4; ++worker) {
            workers.emplace_back([path = wave + worker] {
                for (int round = 0; round < 500; ++round) {
                    descend(path, 3);
                }
            });
        }
        for (std::thread& worker : workers) {
            worker.join();
        }
    }
}

SCENARIOS_MAIN(SCENARIO(recursion), SCENARIO(variable_frames), SCENARIO(signal_handlers),
               SCENARIO(long_jumps), SCENARIO(exceptions), SCENARIO(switched_stacks),
               SCENARIO(threads))
