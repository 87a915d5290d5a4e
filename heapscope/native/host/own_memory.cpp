#include "heapscope/native/host/own_memory.h"

#include <pthread.h>
#include <sys/mman.h>

#include "heapscope/base/immortal.h"
#include "heapscope/base/range_map.h"
#include "heapscope/native/hooks/dynamic_object.h"
#include "heapscope/native/host/memory.h"
#include "heapscope/native/object_extent.h"
#include "heapscope/native/system.h"

namespace heapscope::native {
namespace {

/// Whoever takes it holds the symbol reader's or the files' lock, so it is never held during a
/// fork.
pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

struct Locked {
    Locked() { pthread_mutex_lock(&mutex); }
    ~Locked() { pthread_mutex_unlock(&mutex); }
};

constinit BuiltOnDemand<RangeMap<bool>> ranges;
constinit std::uint64_t removed_bytes = 0;

}  // namespace

void add_own_library() {
    for_each_object([](const dl_phdr_info& info) {
        if (extent_of(info).contains(reinterpret_cast<std::uintptr_t>(&removed_bytes))) {
            add_own_memory(extent_of(info));
        }
    });
}

void add_own_memory(AddressRange range) {
    range = range.widened_to(host::page_bytes());
    const Locked locked;
    const auto below = ranges->at(range.begin - 1);
    if (const auto known = ranges->at(range.begin); known && known->range.end >= range.end) {
        return;
    }
    // Neighbours are joined, since each range costs a system call to measure.
    const auto above = ranges->at(range.end);
    range = {below ? below->range.begin : range.begin, above ? above->range.end : range.end};
    ranges->erase(range);
    ranges->insert(range, true);
}

void remove_own_memory(AddressRange range) {
    range = range.widened_to(host::page_bytes());
    const Locked locked;
    ranges->erase(range);
    removed_bytes += range.size();
}

}  // namespace heapscope::native

namespace heapscope::host {

void list_own_memory(Vector<OwnRange>& ranges) {
    native::list_mapped_memory(ranges);
    const native::Locked locked;
    native::ranges->for_each([&](const auto& entry) { ranges.push_back({entry.range}); });
}

bool has_room_for(std::size_t bytes) {
    const long address = native::map_anonymous(bytes, MAP_NORESERVE);
    return address >= 0 && native::system_call(SYS_munmap, address, bytes) == 0;
}

void* map_scratch(std::size_t bytes) {
    const long address = native::map_anonymous(bytes);
    if (address < 0) {
        return nullptr;
    }
    native::system_call(SYS_madvise, address, bytes, MADV_HUGEPAGE);
    auto* memory = reinterpret_cast<void*>(address);
    native::add_own_memory(AddressRange::of(memory, bytes));
    return memory;
}

void unmap_scratch(void* memory, std::size_t bytes) {
    native::remove_own_memory(AddressRange::of(memory, bytes));
    native::system_call(SYS_munmap, memory, bytes);
}

std::uint64_t own_released_bytes() {
    const native::Locked locked;
    return native::removed_bytes + native::unmapped_memory_bytes();
}

/// Native mode reports none: its mappings lie among the program's, and are mostly never touched.
std::uint64_t profiler_mapped_bytes() {
    return 0;
}

}  // namespace heapscope::host
