#include "heapscope/tool/avx512.h"

#include "heapscope/tool/session.h"

namespace heapscope::tool {
namespace {

bool reached_avx512 = false;

[[maybe_unused]] void note_avx512() {
    reached_avx512 = true;
}

/// An EVEX prefix, or one of the VEX-coded instructions on mask registers.
[[maybe_unused]] bool is_avx512(const std::uint8_t* code) {
    constexpr std::uint8_t evex = 0x62;
    constexpr std::uint8_t short_vex = 0xc5;
    constexpr std::uint8_t long_vex = 0xc4;
    if (code[0] != short_vex && (code[0] != long_vex || (code[1] & 0x1f) != 1)) {
        return code[0] == evex;
    }
    const std::uint8_t opcode = code[code[0] == short_vex ? 2 : 3];
    return (opcode >= 0x41 && opcode <= 0x4b) || (opcode >= 0x90 && opcode <= 0x99);
}

}  // namespace

void watch_for_avx512([[maybe_unused]] IRSB* block) {
#if defined(VGA_amd64)
    if (block->jumpkind != Ijk_NoDecode || block->next->tag != Iex_Const) {
        return;
    }
    const Addr address = block->next->Iex.Const.con->Ico.U64;
    if (VG_(am_is_valid_for_client)(address, 4, VKI_PROT_READ) != 0 &&
        is_avx512(reinterpret_cast<const std::uint8_t*>(address))) {
        void* entry = VG_(fnptr_to_fnentry)(reinterpret_cast<void*>(note_avx512));
        addStmtToIRSB(block,
                      IRStmt_Dirty(unsafeIRDirty_0_N(0, "note_avx512", entry, mkIRExprVec_0())));
    }
#endif
}

void explain_avx512_death() {
    if (reached_avx512) {
        the_recorder->warn("avx512",
                           "the program reached an AVX-512 instruction, which Valgrind cannot run. "
                           "Use `heapscope run --native`, or rebuild it without -march=native "
                           "(-march=x86-64-v3 works) or with -mno-avx512f.");
    }
}

}  // namespace heapscope::tool
