// Every way to allocate, each with a size of its own, and every way to free.
#include <malloc.h>

#include <cstdint>
#include <new>

#include "scenario.h"

namespace {

void* aligned(void* block, std::size_t alignment) {
    REQUIRE(block != nullptr && reinterpret_cast<std::uintptr_t>(block) % alignment == 0);
    return block;
}

}  // namespace

static void every_form() {
    constexpr std::align_val_t line{64};
    VALGRIND_START_MEM_RECORDING;
    void* from_posix = nullptr;
    REQUIRE(posix_memalign(&from_posix, 1 << 16, 1) == 0);
    void* const from_c[] = {aligned(from_posix, 1 << 16),
                            malloc(2),
                            calloc(2, 2),
                            realloc(keep(nullptr), 8),
                            reallocarray(nullptr, 4, 4),
                            aligned(memalign(256, 32), 256),
                            aligned(aligned_alloc(64, 64), 64),
                            aligned(valloc(128), 4096)};
    void* const from_new[] = {operator new(1 << 8),
                              operator new[](1 << 9),
                              operator new(1 << 10, std::nothrow),
                              operator new[](1 << 11, std::nothrow),
                              aligned(operator new(1 << 12, line), 64),
                              aligned(operator new[](1 << 13, line), 64),
                              aligned(operator new(1 << 14, line, std::nothrow), 64),
                              aligned(operator new[](1 << 15, line, std::nothrow), 64)};
    VALGRIND_TAKE_DETAILED_SNAPSHOT;
    for (void* block : from_c) {
        free(block);
    }
    operator delete(from_new[0], 1 << 8);
    operator delete[](from_new[1]);
    operator delete(from_new[2], std::nothrow);
    operator delete[](from_new[3], 1 << 11);
    operator delete(from_new[4], line);
    operator delete[](from_new[5], 1 << 13, line);
    operator delete(from_new[6], 1 << 14, line);
    operator delete[](from_new[7], line, std::nothrow);
    VALGRIND_TAKE_DETAILED_SNAPSHOT;
}

static void new_fails() {
    static int handler_calls = 0;
    const volatile std::size_t too_much = std::size_t{1} << 55;
    REQUIRE(operator new(too_much, std::nothrow) == nullptr);
    std::set_new_handler([] {
        if (++handler_calls == 2) {
            std::set_new_handler(nullptr);
        }
    });
    int caught = 0;
    for (int round = 0; round < 3; ++round) {
        try {
            keep(round == 0 ? operator new(too_much) :
                            operator new[](too_much, std::align_val_t{64}));
        } catch (const std::bad_alloc&) {
            ++caught;
        }
    }
    REQUIRE(caught == 3 && handler_calls == 2);
}

SCENARIOS_MAIN(SCENARIO(every_form), SCENARIO(new_fails))
