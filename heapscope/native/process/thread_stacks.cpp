#include "heapscope/native/process/thread_stacks.h"

#include <dlfcn.h>

#include "heapscope/inspect/objects/elf_image.h"
#include "heapscope/inspect/thread_record.h"
#include "heapscope/native/hooks/next.h"

namespace heapscope::native {
namespace {

struct Node {
    std::uintptr_t next;
    std::uintptr_t previous;
};

std::optional<AddressRange> stack_of(pthread_t id) {
    using Record = std::array<std::uintptr_t, inspect::thread_record_bytes / word_bytes>;
    inspect::StackFinder finder(id);
    // A record may be shorter than the longest, and end where its mapping does.
    Record words{};
    host::read_memory(id, {reinterpret_cast<std::uint8_t*>(words.data()), sizeof words});
    for (const std::uintptr_t word : words) {
        finder.add(word);
    }
    return finder.stack();
}

/// Nothing if a thread has changed the list meanwhile.
std::optional<Vector<ThreadStack>> read_list(std::uintptr_t head, std::uintptr_t node_offset) {
    const inspect::ElfImage memory = inspect::ElfImage::of_memory();
    Vector<ThreadStack> stacks;
    std::uintptr_t address = head;
    for (std::optional<Node> node = memory.value_at<Node>(head); node;) {
        if (node->next == head) {
            return stacks;
        }
        const std::uintptr_t previous = std::exchange(address, node->next);
        node = memory.value_at<Node>(address);
        const pthread_t id = address - node_offset;
        const std::optional<AddressRange> stack = stack_of(id);
        // A node that has just moved to glibc's cache leads to that list's head, which is no
        // thread.
        if (!node || node->previous != previous || !stack) {
            break;
        }
        stacks.push_back({id, *stack});
    }
    return std::nullopt;
}

}  // namespace

std::optional<Vector<ThreadStack>> list_thread_stacks() {
    const auto field = [](const char* name) {
        return static_cast<const inspect::DescribedField*>(dlsym(RTLD_DEFAULT, name));
    };
    const auto loader = reinterpret_cast<std::uintptr_t>(dlsym(RTLD_DEFAULT, "_rtld_global"));
    const inspect::DescribedField* list = field("_thread_db_rtld_global__dl_stack_used");
    const inspect::DescribedField* node = field("_thread_db_pthread_list");
    clear_loader_error();
    if (loader == 0 || list == nullptr || node == nullptr) {
        return std::nullopt;
    }
    constexpr int most_attempts = 20;
    for (int attempt = 0; attempt < most_attempts; ++attempt) {
        if (auto stacks = read_list(loader + list->offset, node->offset)) {
            return stacks;
        }
    }
    return std::nullopt;
}

}  // namespace heapscope::native
