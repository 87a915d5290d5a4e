// Steps in which memory other than the heap's live bytes grows, or only seems to.
#include <pthread.h>
#include <sys/mman.h>

#include <thread>

#include "scenario.h"

namespace {

constexpr int steps = 40;
constexpr size_t kib = 1024;

template <typename Step>
void take_steps(Step step) {
    for (int number = 0; number < steps; ++number) {
        step(number);
        VALGRIND_TAKE_NAMED_SNAPSHOT("step");
    }
}

void* map_buffer(size_t size, int protection) {
    void* buffer = mmap(nullptr, size, protection, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    REQUIRE(buffer != MAP_FAILED);
    return protection == PROT_NONE ? buffer : memset(buffer, 1, size);
}

void forgets_munmap() {
    take_steps([](int) { map_buffer(256 * kib, PROT_READ | PROT_WRITE); });
}

void unmaps() {
    take_steps([](int) { munmap(map_buffer(256 * kib, PROT_READ | PROT_WRITE), 256 * kib); });
}

void reserves() {
    take_steps([](int) { map_buffer(200 * kib * kib, PROT_NONE); });
}

void start_job(int) {
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, kib * kib);
    pthread_t thread{};
    const auto job = [](void*) -> void* { return nullptr; };
    REQUIRE(pthread_create(&thread, &attributes, job, nullptr) == 0);
    pthread_attr_destroy(&attributes);
}

void forgets_join() {
    take_steps(start_job);
}

void start_cxx_job(int) {
    keep(new std::thread([] {}));
}

void forgets_cxx_join() {
    take_steps(start_cxx_job);
}

void joins() {
    take_steps([](int) { std::thread([] {}).join(); });
}

void touches_more() {
    auto* grid = static_cast<char*>(malloc(64 * kib * kib));
    take_steps([=](int step) { keep(memset(grid + step * (512 * kib), 1, 512 * kib)); });
    free(grid);
}

}  // namespace

SCENARIOS_MAIN(SCENARIO(forgets_munmap), SCENARIO(unmaps), SCENARIO(reserves),
               SCENARIO(forgets_join), SCENARIO(forgets_cxx_join), SCENARIO(joins),
               SCENARIO(touches_more))
