#include "heapscope/native/memory.h"

#include <pthread.h>
#include <sys/mman.h>

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <cstring>
#include <string_view>

#include "heapscope/native/context.h"
#include "heapscope/native/system.h"
#include "heapscope/recorder/host.h"

namespace heapscope::native {
namespace {

/// Precedes each piece. Small pieces have a power of two of bytes; large ones are mappings. No two
/// share a cache line, as they may be different threads'.
struct alignas(16) Header {
    std::size_t bytes;
    Header* next_free;
};

constexpr std::size_t smallest = 64;
constexpr std::size_t largest_small = std::size_t{64} << 10;
constexpr std::size_t chunk_bytes = std::size_t{1} << 20;

pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
std::array<Header*, std::bit_width(largest_small) + 1> free_pieces{};
std::span<std::byte> chunk;

struct Locked {
    Locked() { lock_memory(); }
    ~Locked() { unlock_memory(); }
};

Header* as_piece(long address, std::size_t bytes) {
    return address < 0 ? nullptr : new (reinterpret_cast<void*>(address)) Header{bytes, nullptr};
}

Header* map(std::size_t bytes) {
    const long address = system_call(SYS_mmap, 0, bytes, PROT_READ | PROT_WRITE,
                                     MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    system_call(SYS_madvise, address, bytes, MADV_NOHUGEPAGE);
    return as_piece(address, bytes);
}

Header* needed(Header* piece) {
    if (piece == nullptr) {
        host::print_line("heapscope: the profiler has run out of memory");
        std::abort();
    }
    return piece;
}

Header* take(std::size_t bytes) {
    if (bytes > largest_small) {
        return needed(map(bytes));
    }
    bytes = std::bit_ceil(std::max(bytes, smallest));
    if (Header*& first = free_pieces[std::bit_width(bytes)]; first != nullptr) {
        return std::exchange(first, first->next_free);
    }
    if (chunk.size() < bytes) {
        chunk = {reinterpret_cast<std::byte*>(needed(map(chunk_bytes))), chunk_bytes};
    }
    return new (std::exchange(chunk, chunk.subspan(bytes)).data()) Header{bytes, nullptr};
}

void give_back(Header* piece) {
    if (piece->bytes > largest_small) {
        system_call(SYS_munmap, piece, piece->bytes);
    } else {
        piece->next_free = std::exchange(free_pieces[std::bit_width(piece->bytes)], piece);
    }
}

Header* grow(Header* piece, std::size_t bytes) {
    if (piece->bytes > largest_small) {
        return needed(
            as_piece(system_call(SYS_mremap, piece, piece->bytes, bytes, MREMAP_MAYMOVE), bytes));
    }
    Header* larger = take(bytes);
    std::memcpy(larger + 1, piece + 1, piece->bytes - sizeof(Header));
    give_back(piece);
    return larger;
}

}  // namespace

void* reserve_memory(std::size_t bytes) {
    Header* mapping = map(bytes + sizeof(Header));
    return mapping != nullptr ? mapping + 1 : nullptr;
}

void lock_memory() {
    before_locking();
    pthread_mutex_lock(&mutex);
}

void unlock_memory() {
    pthread_mutex_unlock(&mutex);
    after_unlocking();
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
