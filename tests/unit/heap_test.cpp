#include "heapscope/tool/heap/heap.h"

#include <gtest/gtest.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstring>
#include <map>
#include <random>

#include "heapscope/tool/heap/system_pages.h"

namespace heapscope::tool {
namespace {

/// The heap is told this size. The functions below then behave like a kernel with such pages.
std::size_t simulated_page_bytes = 0;
std::size_t mapped_bytes = 0;

void* pointer(std::uintptr_t address) {
    return reinterpret_cast<void*>(address);
}

bool is_whole_pages(std::uintptr_t address, std::size_t bytes) {
    return (address | bytes) % simulated_page_bytes == 0;
}

}  // namespace

std::size_t system_page_bytes() {
    return simulated_page_bytes;
}

// This maps two pages too many, and keeps the part that begins at an odd page. So the address is
// aligned no better than such a kernel would promise.
std::uintptr_t map_pages(std::size_t bytes) {
    EXPECT_TRUE(is_whole_pages(0, bytes));
    const std::size_t excess = 2 * simulated_page_bytes;
    void* mapping =
        mmap(nullptr, bytes + excess, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (mapping == MAP_FAILED) {
        return 0;
    }
    const auto begin = reinterpret_cast<std::uintptr_t>(mapping);
    const std::uintptr_t address = round_up(begin, simulated_page_bytes) | simulated_page_bytes;
    munmap(mapping, address - begin);
    munmap(pointer(address + bytes), begin + excess - address);
    mapped_bytes += bytes;
    return address;
}

bool unmap_pages(std::uintptr_t address, std::size_t bytes) {
    EXPECT_TRUE(is_whole_pages(address, bytes));
    mapped_bytes -= bytes;
    return munmap(pointer(address), bytes) == 0;
}

bool purge_pages(std::uintptr_t address, std::size_t bytes) {
    EXPECT_TRUE(is_whole_pages(address, bytes));
    return madvise(pointer(address), bytes, MADV_DONTNEED) == 0;
}

namespace {

/// Fills each block with a byte of its own, and checks that blocks neither overlap nor change.
class CheckedHeap {
public:
    explicit CheckedHeap(std::size_t alignment)
        : alignment_(alignment), heap_(alignment, alignment / 2) {}

    void allocate(std::size_t size, std::size_t alignment, bool zeroed) {
        const HeapBlock block = heap_.allocate(size, alignment, zeroed);
        ASSERT_TRUE(block);
        EXPECT_EQ(block.address % std::max(alignment, alignment_), 0U);
        EXPECT_TRUE(!zeroed || holds(block.address, size, 0));
        adopt(block.address, size);
    }

    void reallocate(std::size_t choice, std::size_t size) {
        const HeapBlock old = take(choice);
        const HeapBlock block = heap_.reallocate(old, size);
        ASSERT_TRUE(block);
        EXPECT_TRUE(size > old.size || block.address == old.address);
        EXPECT_TRUE(holds(block.address, std::min(size, old.size), fill_of(old.address)));
        adopt(block.address, size);
    }

    void place(std::size_t choice, std::size_t size, const Placement& placement) {
        const HeapBlock old = choice % 2 == 0 ? take(choice / 2) : HeapBlock{};
        const HeapBlock block =
            old ? heap_.reallocate(old, size, placement) : heap_.allocate(size, placement);
        ASSERT_TRUE(block);
        EXPECT_EQ((block.address + placement.offset) % placement.alignment, 0U);
        EXPECT_TRUE(holds(block.address, std::min(size, old.size), fill_of(old.address)));
        const std::size_t kept = std::min(size, heap_.usable_size(old.size));
        EXPECT_TRUE(!placement.zeroed || holds(block.address + kept, size - kept, 0));
        adopt(block.address, size);
    }

    void free(std::size_t choice) {
        const HeapBlock block = take(choice);
        heap_.free(block);
        EXPECT_FALSE(heap_.find(block.address));
    }

    std::size_t count() const { return sizes_.size(); }
    void check_usage() const {
        std::size_t used = 0;
        for (const auto& [address, size] : sizes_) {
            used += heap_.usable_size(size);
        }
        EXPECT_EQ(heap_.usage().used_bytes, used);
        EXPECT_GE(heap_.usage().held_bytes, used);
    }
    void release() { heap_.release_free_memory(); }

private:
    static unsigned char fill_of(std::uintptr_t address) {
        return static_cast<unsigned char>(1 + address / 16 % 251);
    }

    static bool holds(std::uintptr_t address, std::size_t size, unsigned char fill) {
        const auto* bytes = static_cast<const unsigned char*>(pointer(address));
        return size == 0 || (bytes[0] == fill && std::memcmp(bytes, bytes + 1, size - 1) == 0);
    }

    void adopt(std::uintptr_t address, std::size_t size) {
        std::memset(pointer(address), fill_of(address),
                    heap_.usable_size(size) + heap_.gap_bytes());
        EXPECT_TRUE(sizes_.emplace(address, size).second);
        EXPECT_FALSE(heap_.find(address + 8));
        EXPECT_TRUE(size == 0 || heap_.find_containing(address + size - 1).address == address);
    }

    HeapBlock take(std::size_t choice) {
        const auto [address, size] = *std::next(sizes_.begin(), choice % sizes_.size());
        sizes_.erase(address);
        const HeapBlock block = heap_.find(address);
        EXPECT_EQ(block.size, size);
        EXPECT_TRUE(holds(address, size, fill_of(address)));
        return block;
    }

    std::size_t alignment_;
    Heap heap_;
    std::map<std::uintptr_t, std::size_t> sizes_;
};

/// The parameter is the size of the system's pages in KiB.
class HeapWithPages : public testing::TestWithParam<std::size_t> {
protected:
    void SetUp() override {
        simulated_page_bytes = GetParam() << 10;
        if (std::cmp_less(simulated_page_bytes, getpagesize())) {
            GTEST_SKIP() << "this system's own pages are larger";
        }
    }
};

INSTANTIATE_TEST_SUITE_P(KiB, HeapWithPages, testing::Values(4, 16, 64),
                         testing::PrintToStringParamName());

TEST_P(HeapWithPages, PurgingKeepsLiveNeighboursAndZeroesTheRest) {
    // This size is no multiple of any page, so neighbours would share one if they could.
    constexpr std::size_t size = 70'000;
    constexpr std::size_t count = 20;
    CheckedHeap heap(16);
    for (std::size_t i = 0; i < count; ++i) {
        heap.allocate(size, 0, false);
    }
    // Each free moves the later blocks one place down, so this frees every other block.
    for (std::size_t i = 0; i < count / 2; ++i) {
        heap.free(i);
    }
    heap.release();
    for (std::size_t i = 0; i < count / 2; ++i) {
        heap.allocate(size, 0, true);
    }
    while (heap.count() > 0) {
        heap.free(0);
    }
}

TEST_P(HeapWithPages, RandomUseKeepsBlocksApartAndGivesEverythingBack) {
    for (const std::size_t least_alignment : {16U, 256U}) {
        std::mt19937_64 random(least_alignment);
        CheckedHeap heap(least_alignment);
        for (int step = 0; step < 20'000 && !HasFailure(); ++step) {
            const std::size_t size = random() % (std::size_t{2} << random() % 19);
            const auto action = heap.count() == 0 ? 0 : random() % (heap.count() > 300 ? 5 : 4);
            if (action < 2) {
                heap.allocate(size, random() % 4 == 0 ? 1U << random() % 18 : 0, action == 1);
            } else if (action == 2 && step % 2 == 0) {
                heap.place(random(), size,
                           {std::size_t{1} << random() % 18, random() % 100, random() % 2 == 0});
            } else if (action == 2) {
                heap.reallocate(random(), size);
            } else {
                heap.free(random());
            }
        }
        heap.check_usage();
        while (heap.count() > 0) {
            heap.free(0);
        }
        heap.release();
        EXPECT_EQ(mapped_bytes, 0U);
    }
}

TEST_P(HeapWithPages, EverySmallSizeFitsItsSlot) {
    Heap heap(16);
    for (std::size_t size = 0; size < 70'000; size += size < 2000 ? 1 : 15) {
        const HeapBlock first = heap.allocate(size);
        const HeapBlock second = heap.allocate(size);
        const auto [low, high] = std::minmax(first.address, second.address);
        ASSERT_GE(high - low, heap.usable_size(size) + 16) << size;
        ASSERT_EQ(heap.find(second.address).size, size);
        heap.free(first);
        heap.free(second);
    }
}

TEST_P(HeapWithPages, TwoGrowingBuffersSeldomMove) {
    Heap heap(16);
    std::array buffers{heap.allocate(1), heap.allocate(1)};
    std::size_t copied = 0;
    constexpr std::size_t final_size = 8 << 20;
    for (std::size_t size = 100; size < final_size; size += 100) {
        for (HeapBlock& buffer : buffers) {
            const HeapBlock old = std::exchange(buffer, heap.reallocate(buffer, size));
            copied += buffer.address != old.address ? old.size : 0;
        }
    }
    EXPECT_LT(copied, 8 * final_size);
    for (const HeapBlock& buffer : buffers) {
        heap.free(buffer);
    }
}

}  // namespace
}  // namespace heapscope::tool
