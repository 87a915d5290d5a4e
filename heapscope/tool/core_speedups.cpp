// Quicker forms of the core's string functions, which work a byte or a word at a time. They take a
// sixth of the time to start, most of it in reading debug information, and they copy and clear the
// program's blocks. The linker's --wrap sends their callers here.
#include "heapscope/tool/heap/zeros.h"
#include "heapscope/tool/valgrind.h"

namespace {

template <std::size_t bytes>
struct [[gnu::packed, gnu::may_alias]] Piece {
    UChar value __attribute__((vector_size(bytes)));
};

/// Calls `visit(piece, offset)` for pieces that cover `bytes`. The last may overlap the one before.
template <std::size_t width = 16, typename Visit>
void cover(SizeT bytes, Visit visit) {
    if (bytes >= width) {
        for (SizeT offset = 0; offset + width < bytes; offset += width) {
            visit(Piece<width>{}, offset);
            // This barrier keeps the compiler from turning the loop into a call of `memcpy` or
            // `memset`, which would recurse.
            asm volatile("" : : : "memory");
        }
        visit(Piece<width>{}, bytes - width);
    } else if constexpr (width > 1) {
        cover<width / 4>(bytes, visit);
    }
}

[[maybe_unused]] constexpr SizeT long_run_bytes = 2048;

/// The core clears large tables that are fresh from the system. From this size on they are checked
/// for zeros first, because reading does not make them resident.
constexpr SizeT large_table_bytes = SizeT{1} << 20;

/// The core fills freed blocks with this byte, only to catch its own mistakes. The fill is skipped,
/// because it would make the unused capacity of every outgrown table resident.
constexpr Int freed_block_filler = 0xDD;

}  // namespace

extern "C" {

void* __real_vgPlain_memmove(void* to, const void* from, SizeT bytes);
Bool __real_vgPlain_string_match(const HChar* pattern, const HChar* text);

void* __wrap_vgPlain_memcpy(void* to, const void* from, SizeT bytes) {
    auto* out = static_cast<UChar*>(to);
    const auto* in = static_cast<const UChar*>(from);
#if defined(VGA_amd64)
    if (bytes >= long_run_bytes) {
        asm volatile("rep movsb" : "+D"(out), "+S"(in), "+c"(bytes) : : "memory");
        return to;
    }
#endif
    cover(bytes, [=]<typename Unit>(Unit /*unit*/, SizeT offset) {
        *reinterpret_cast<Unit*>(out + offset) = *reinterpret_cast<const Unit*>(in + offset);
    });
    return to;
}

void* __wrap_vgPlain_memmove(void* to, const void* from, SizeT bytes) {
    const Addr distance = reinterpret_cast<Addr>(to) - reinterpret_cast<Addr>(from);
    return distance >= bytes && 0 - distance >= bytes ? __wrap_vgPlain_memcpy(to, from, bytes)
                                                      : __real_vgPlain_memmove(to, from, bytes);
}

void* __wrap_vgPlain_memset(void* to, Int byte, SizeT bytes) {
    auto* out = static_cast<UChar*>(to);
    if (byte == freed_block_filler ||
        (byte == 0 && bytes >= large_table_bytes && heapscope::tool::is_zero(out, bytes))) {
        return to;
    }
#if defined(VGA_amd64)
    if (bytes >= long_run_bytes) {
        asm volatile("rep stosb" : "+D"(out), "+c"(bytes) : "a"(byte) : "memory");
        return to;
    }
#endif
    cover(bytes, [=]<typename Unit>(Unit unit, SizeT offset) {
        unit.value += static_cast<UChar>(byte);
        *reinterpret_cast<Unit*>(out + offset) = unit;
    });
    return to;
}

/// Every symbol is tried against every pattern for a replacement, and nearly all differ at once.
Bool __wrap_vgPlain_string_match(const HChar* pattern, const HChar* text) {
    for (; *pattern != '*' && *pattern != '?'; ++pattern, ++text) {
        if (*pattern != *text || *text == '\0') {
            return *pattern == *text ? True : False;
        }
    }
    return __real_vgPlain_string_match(pattern, text);
}

}  // extern "C"
