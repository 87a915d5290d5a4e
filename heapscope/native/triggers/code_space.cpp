#include "heapscope/native/triggers/code_space.h"

#include <sys/mman.h>
#include <sys/resource.h>

#include <cstring>

#include "heapscope/native/symbols/address_space.h"
#include "heapscope/native/system.h"

namespace heapscope::native {
namespace {

// Triggers exist only on amd64, so the page size and the address space are those of amd64.
constexpr std::uintptr_t page_bytes = 4096;
constexpr std::uintptr_t mebibyte = std::uintptr_t{1} << 20;
constexpr std::uintptr_t tebibyte = std::uintptr_t{1} << 40;
/// An access through a null pointer must still fault.
constexpr AddressRange user_space{mebibyte, (std::uintptr_t{1} << 47) - page_bytes};

void remove_from(std::vector<AddressRange>& ranges, AddressRange removed) {
    std::vector<AddressRange> left;
    for (const AddressRange range : ranges) {
        for (const AddressRange side : {AddressRange{0, removed.begin}, {removed.end, SIZE_MAX}}) {
            if (!range.within(side).empty()) {
                left.push_back(range.within(side));
            }
        }
    }
    ranges = std::move(left);
}

/// The kernel leaves a stack 128 MiB at least, for a program that raises its limit.
std::uintptr_t stack_room() {
    rlimit limit{};
    getrlimit(RLIMIT_STACK, &limit);
    return std::clamp<std::uintptr_t>(limit.rlim_cur, 128 * mebibyte, tebibyte) + mebibyte;
}

std::vector<AddressRange> find_gaps() {
    std::vector<AddressRange> gaps;
    std::uintptr_t free_from = 0;
    AddressRange stack;
    for (const Mapping& mapping : read_mappings()) {
        gaps.push_back(user_space.within({free_from, mapping.range.begin}));
        free_from = mapping.range.end;
        if (mapping.path == "[stack]") {
            stack = {mapping.range.end - stack_room(), mapping.range.end};
        }
    }
    remove_from(gaps, stack);
    return gaps;
}

AddressRange room_for_heap(CodeSpace::HeapRoom heap_room) {
    const auto end = static_cast<std::uintptr_t>(system_call(SYS_brk, 0));
    const std::uintptr_t bytes = heap_room == CodeSpace::HeapRoom::keep ? tebibyte : 256 * mebibyte;
    return AddressRange{end, end + bytes}.widened_to(page_bytes);
}

/// The best start for the request within `room`.
std::optional<std::uintptr_t> start_in(AddressRange room, const CodeSpace::Request& request) {
    const AddressRange starts = request.starts.within({room.begin, room.end - request.bytes + 1});
    return starts.empty() ? std::nullopt
                          : std::optional(std::clamp(request.near, starts.begin, starts.end - 1));
}

}  // namespace

std::optional<std::uintptr_t> CodeSpace::allocate(const Request& request) {
    const std::optional<std::uintptr_t> start = take_spare(request);
    return start || !map_more(request) ? start : take_spare(request);
}

std::optional<std::uintptr_t> CodeSpace::take_spare(const Request& request) {
    for (const auto& entry : spare_) {
        const auto [begin, end] = entry;
        if (const std::optional<std::uintptr_t> start = start_in({begin, end}, request)) {
            spare_.erase(begin);
            add_spare({begin, *start});
            add_spare({*start + request.bytes, end});
            return start;
        }
    }
    return std::nullopt;
}

void CodeSpace::add_spare(AddressRange range) {
    if (!range.empty()) {
        spare_[range.begin] = range.end;
    }
}

bool CodeSpace::map_more(const Request& request) {
    if (!gaps_) {
        gaps_ = find_gaps();
    }
    std::vector<AddressRange> gaps = *gaps_;
    remove_from(gaps, room_for_heap(request.heap_room));
    // The pages that would do, by their distance.
    std::map<std::uintptr_t, AddressRange> choices;
    for (const AddressRange gap : gaps) {
        if (const std::optional<std::uintptr_t> start = start_in(gap, request)) {
            choices[std::max(*start, request.near) - std::min(*start, request.near)] =
                AddressRange{*start, *start + request.bytes}.widened_to(page_bytes);
        }
    }
    for (const auto& [distance, pages] : choices) {
        remove_from(*gaps_, pages);
        // Without MAP_FIXED, since the program may have taken the place meanwhile.
        auto* wanted = reinterpret_cast<void*>(pages.begin);
        void* mapped = mmap(wanted, pages.size(), PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        if (mapped == wanted) {
            add_spare(pages);
            return true;
        }
        if (mapped != MAP_FAILED) {
            munmap(mapped, pages.size());
        }
    }
    return false;
}

bool CodeSpace::fill(std::uintptr_t address, std::string_view code) {
    const AddressRange pages = AddressRange{address, address + code.size()}.widened_to(page_bytes);
    auto* first = reinterpret_cast<void*>(pages.begin);
    if (mprotect(first, pages.size(), PROT_READ | PROT_WRITE | PROT_EXEC) != 0) {
        is_forbidden_ = true;
        return false;
    }
    std::memcpy(reinterpret_cast<void*>(address), code.data(), code.size());
    mprotect(first, pages.size(), PROT_READ | PROT_EXEC);
    return true;
}

}  // namespace heapscope::native
