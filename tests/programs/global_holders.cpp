// Keeps blocks in variables of static and thread storage. Each `take_` function is one site.
#include <future>
#include <map>
#include <thread>
#include <vector>

#include "scenario.h"

// NOLINTBEGIN(bugprone-macro-parentheses): it defines a function
#define SITE(name)                                      \
    extern "C" __attribute__((noinline)) void* name() { \
        return keep(calloc(1, 64));                     \
    }
// NOLINTEND(bugprone-macro-parentheses)

SITE(take_for_vector)
SITE(take_for_map)
SITE(take_for_file_static)
SITE(take_for_function_static)
SITE(take_for_member)
SITE(take_for_alias)
SITE(take_for_main_thread)
SITE(take_for_other_thread)
SITE(take_for_key)
SITE(take_for_plain)
SITE(take_for_diamond)
SITE(take_for_local_class)
SITE(take_for_record)

namespace model {

std::vector<void*> history;
std::map<int, void*> index;
thread_local void* volatile scratch;

template <typename T>
struct Pool {
    static inline void* volatile spare;
};

struct Base {
    virtual ~Base() = default;
    void* payload = nullptr;
};
struct Plain : Base {};
struct Left : virtual Base {};
struct Right : virtual Base {};
struct Diamond : Left, Right {};

/// It begins with an address in the executable, but has no virtual table.
struct Record {
    const char* label = "N5model5PlainE";
    void* payload = nullptr;
};

}  // namespace model

namespace {

struct Local : model::Base {};

}  // namespace

// NOLINTBEGIN(bugprone-reserved-identifier): a C library's aliases look like this
extern "C" {
void* volatile __aliased;
extern void* volatile aliased __attribute__((weak, alias("__aliased")));
}
// NOLINTEND(bugprone-reserved-identifier)

static void* volatile file_static;
void* volatile objects[4];

[[gnu::noinline]] void remember(void* block) {
    [[maybe_unused]] static void* volatile last;
    last = block;
}

template <typename T>
static void* make(void* payload) {
    T* object = new T;
    object->payload = payload;
    return object;
}

[[gnu::noinline]] static void fill() {
    for (int i = 0; i < 20; ++i) {
        model::history.push_back(take_for_vector());
        model::index[i] = take_for_map();
    }
    file_static = take_for_file_static();
    remember(take_for_function_static());
    model::Pool<int>::spare = take_for_member();
    aliased = take_for_alias();
    model::scratch = take_for_main_thread();
    pthread_key_t key{};
    REQUIRE(pthread_key_create(&key, nullptr) == 0);
    REQUIRE(pthread_setspecific(key, take_for_key()) == 0);
    objects[0] = make<model::Plain>(take_for_plain());
    objects[1] = make<model::Diamond>(take_for_diamond());
    objects[2] = make<Local>(take_for_local_class());
    objects[3] = make<model::Record>(take_for_record());
}

/// Overwrites the pointers that earlier calls have left on the stack.
[[gnu::noinline]] static void clear_stack() {
    char room[16384] = {};
    keep(room);
}

int main() {
    std::promise<void> filled;
    std::promise<void> inspected;
    std::thread worker([&] {
        pthread_setname_np(pthread_self(), "worker");
        model::scratch = take_for_other_thread();
        clear_stack();
        filled.set_value();
        inspected.get_future().wait();
    });
    filled.get_future().wait();
    fill();
    clear_stack();
    VALGRIND_INSPECT_HEAP;
    inspected.set_value();
    worker.join();
}
