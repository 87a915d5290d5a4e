#include "heapscope/native/host/memory.h"

#include <sys/mman.h>

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <cstring>
#include <string_view>

#include "heapscope/native/leaf_lock.h"
#include "heapscope/native/system.h"
#include "heapscope/recorder/host.h"

namespace heapscope::native {
namespace {

/// The header of each allocation. A small one's size is a power of two, and a large one is a
/// mapping of its own. No two share a cache line, since different threads may use them.
struct alignas(16) Header {
    std::size_t bytes;
    Header* next_free;
};

/// The header of each mapping. They are listed so that the profiler's share of the resident size
/// can be measured.
struct alignas(64) Area {
    Area* previous;
    Area* next;
    std::size_t bytes;
    bool is_sparse;
};

constexpr std::size_t smallest = 64;
constexpr std::size_t largest_small = std::size_t{64} << 10;
constexpr std::size_t chunk_bytes = (std::size_t{1} << 20) - sizeof(Area);

constinit LeafLock mutex;
std::array<Header*, std::bit_width(largest_small) + 1> free_pieces{};
std::span<std::byte> chunk;
Area* areas = nullptr;
std::size_t area_count = 0;
std::atomic<std::uint64_t> unmapped_bytes = 0;

struct Locked {
    Locked() { lock_memory(); }
    ~Locked() { unlock_memory(); }
};

Area* link(long address, std::size_t bytes, bool is_sparse) {
    if (address < 0) {
        return nullptr;
    }
    auto* area = new (reinterpret_cast<void*>(address)) Area{nullptr, areas, bytes, is_sparse};
    if (areas != nullptr) {
        areas->previous = area;
    }
    ++area_count;
    return areas = area;
}

Area* unlink(Header* piece) {
    Area* area = reinterpret_cast<Area*>(piece) - 1;
    (area->previous != nullptr ? area->previous->next : areas) = area->next;
    if (area->next != nullptr) {
        area->next->previous = area->previous;
    }
    --area_count;
    return area;
}

Header* piece_in(Area* area) {
    return area == nullptr ? nullptr : new (area + 1) Header{area->bytes - sizeof(Area), nullptr};
}

Header* map(std::size_t bytes, bool is_sparse = false) {
    bytes += sizeof(Area);
    const long address = map_anonymous(bytes, MAP_NORESERVE);
    system_call(SYS_madvise, address, bytes, MADV_NOHUGEPAGE);
    return piece_in(link(address, bytes, is_sparse));
}

Header* or_abort(Header* piece) {
    if (piece == nullptr) {
        host::print_line("heapscope: the profiler has run out of memory");
        std::abort();
    }
    return piece;
}

Header* take(std::size_t bytes) {
    if (bytes > largest_small) {
        return or_abort(map(bytes));
    }
    bytes = std::bit_ceil(std::max(bytes, smallest));
    if (Header*& first = free_pieces[std::bit_width(bytes)]; first != nullptr) {
        return std::exchange(first, first->next_free);
    }
    if (chunk.size() < bytes) {
        chunk = {reinterpret_cast<std::byte*>(or_abort(map(chunk_bytes))), chunk_bytes};
    }
    return new (std::exchange(chunk, chunk.subspan(bytes)).data()) Header{bytes, nullptr};
}

void give_back(Header* piece) {
    if (piece->bytes > largest_small) {
        const Area* area = unlink(piece);
        unmapped_bytes += area->bytes;
        system_call(SYS_munmap, area, area->bytes);
    } else {
        piece->next_free = std::exchange(free_pieces[std::bit_width(piece->bytes)], piece);
    }
}

Header* grow(Header* piece, std::size_t bytes) {
    if (piece->bytes > largest_small) {
        const Area* old = unlink(piece);
        bytes += sizeof(Area);
        const long address = system_call(SYS_mremap, old, old->bytes, bytes, MREMAP_MAYMOVE);
        return or_abort(piece_in(link(address, bytes, false)));
    }
    Header* larger = take(bytes);
    std::memcpy(larger + 1, piece + 1, piece->bytes - sizeof(Header));
    give_back(piece);
    return larger;
}

}  // namespace

void* reserve_memory(std::size_t bytes) {
    const Locked locked;
    Header* piece = map(bytes + sizeof(Header), true);
    return piece != nullptr ? piece + 1 : nullptr;
}

void list_mapped_memory(Vector<host::OwnRange>& ranges) {
    ranges.clear();
    // Making room takes the lock, and may add a mapping.
    for (std::size_t room = 64; ranges.empty(); room *= 4) {
        host::OwnRange* next = ranges.spare(room);
        const Locked locked;
        for (const Area* area = area_count <= room ? areas : nullptr; area != nullptr;
             area = area->next) {
            *next++ = {AddressRange::of(area, area->bytes), area->is_sparse};
        }
        ranges.commit(next);
    }
}

std::uint64_t unmapped_memory_bytes() {
    return unmapped_bytes;
}

void lock_memory() {
    mutex.lock();
}

void unlock_memory() {
    mutex.unlock();
}

}  // namespace heapscope::native

namespace heapscope::host {

void* resize_memory(void* memory, std::size_t bytes) {
    const native::Locked locked;
    bytes += sizeof(native::Header);
    if (memory == nullptr) {
        return native::take(bytes) + 1;
    }
    native::Header* piece = static_cast<native::Header*>(memory) - 1;
    return bytes <= piece->bytes ? memory : native::grow(piece, bytes) + 1;
}

void free_memory(void* memory) {
    const native::Locked locked;
    native::give_back(static_cast<native::Header*>(memory) - 1);
}

}  // namespace heapscope::host
