// glibc keeps a record of each thread beside its thread pointer, near the top of its stack.
#pragma once

#include <optional>
#include <utility>

#include "heapscope/base/address_range.h"

namespace heapscope::inspect {

/// The record is no further than this from the end of the stack.
inline constexpr std::uintptr_t stack_top_bytes = 64 << 10;
#if defined(__x86_64__)
inline constexpr std::uintptr_t record_bytes_below = 0;
inline constexpr std::uintptr_t thread_record_bytes = 0x900;
#else
inline constexpr std::uintptr_t record_bytes_below = 0x740;
inline constexpr std::uintptr_t thread_record_bytes = record_bytes_below + 2 * word_bytes;
#endif

inline AddressRange record_at(std::uintptr_t thread_pointer) {
    const std::uintptr_t begin = thread_pointer - record_bytes_below;
    return {begin, begin + thread_record_bytes};
}

/// How a `_thread_db_` symbol describes a field of one of glibc's private structures.
struct DescribedField {
    std::uint32_t bits;
    std::uint32_t count;
    std::uint32_t offset;
};

/// Is given the words of a record in order. The address and the size of the thread's stack are side
/// by side in them, unless it is the main thread.
class StackFinder {
public:
    /// `record` is any address in the record.
    explicit StackFinder(std::uintptr_t record) : record_(record) {}

    void add(std::uintptr_t word) {
        constexpr std::uintptr_t smallest_stack_bytes = 16 << 10;
        const std::uintptr_t begin = std::exchange(last_word_, word);
        const AddressRange stack{begin, begin + word};
        if (word >= smallest_stack_bytes && word < begin && stack.contains(record_) &&
            stack.end - record_ <= stack_top_bytes) {
            stack_ = stack;
        }
    }

    /// With its guard.
    std::optional<AddressRange> stack() const { return stack_; }

private:
    std::uintptr_t record_;
    std::uintptr_t last_word_ = 0;
    std::optional<AddressRange> stack_;
};

}  // namespace heapscope::inspect
