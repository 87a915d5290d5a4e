#include "heapscope/inspect/call_finder.h"

namespace heapscope::inspect {

bool ends_with_call([[maybe_unused]] const CodeBytes& code) {
#if defined(__x86_64__) || defined(__i386__)
    // E8 with an offset, or FF /2 with any of its forms of address.
    constexpr std::array<std::size_t, 5> indirect_lengths{2, 3, 4, 6, 7};
    return code[code.size() - 5] == 0xe8 ||
           std::ranges::any_of(indirect_lengths, [&](std::size_t length) {
               const std::size_t first = code.size() - length;
               return code[first] == 0xff && (code[first + 1] >> 3 & 7) == 2;
           });
#elif defined(__aarch64__)
    // BL or BLR.
    const auto word = format::get_fixed<std::uint32_t>(&code[4]);
    return word >> 26 == 0x25 || (word & 0xfffffc1fU) == 0xd63f0000U;
#else
    return true;
#endif
}

std::optional<bool> CallFinder::is_call_that_ran(std::uintptr_t last_byte) {
    CodeBytes code{};
    const PageUse use = pages_.use_at(last_byte);
    if (use == PageUse::profiler || (use == PageUse::absent && !is_forked_)) {
        return false;
    }
    const std::uintptr_t first_byte = last_byte + 1 - code.size();
    if (use == PageUse::absent || pages_.use_at(first_byte) == PageUse::absent ||
        memory_.read_at(first_byte, code) != std::ssize(code)) {
        return std::nullopt;
    }
    return ends_with_call(code);
}

std::uintptr_t CallFinder::find(format::CallerTag tag) {
    constexpr std::uintptr_t period = std::uintptr_t{1} << format::caller_tag_bits;
    std::uintptr_t found = 0;
    for (const MapsLine& mapping : mappings_) {
        if (!mapping.has('x') || tag == format::CallerTag::unknown) {
            continue;
        }
        for (std::uintptr_t offset = (index_of(tag) - mapping.range.begin) % period;
             offset < mapping.range.size(); offset += period) {
            const std::optional<bool> is_call = is_call_that_ran(mapping.range.begin + offset);
            if (!is_call || (*is_call && found != 0)) {
                return 0;
            }
            found = *is_call ? mapping.range.begin + offset : found;
        }
    }
    return found;
}

}  // namespace heapscope::inspect
