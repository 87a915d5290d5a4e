// What the tool needs of Valgrind's core beyond its public headers, and what differs between its
// versions. configure checks that each of these symbols exists.
#pragma once

#include "config.h"

#include <span>

#include "heapscope/tool/guest.h"

extern "C" {

extern Bool VG_(clo_read_inline_info);
extern Bool VG_(clo_sym_offsets);
extern Bool VG_(clo_trace_children);
extern Bool VG_(clo_run_libc_freeres);
extern Int VG_(clo_merge_recursive_frames);
/// An enum: 0 no, 1 yes, 2 try.
extern Int VG_(clo_fair_sched);

/// Descriptors from here up are out of the program's reach.
extern Int VG_(fd_hard_limit);
/// The limit that the program is told.
extern Int VG_(fd_soft_limit);
/// The program's executable, which the core keeps open.
extern Int VG_(cl_exec_fd);
SysRes VG_(do_syscall)(UWord number, RegWord, RegWord, RegWord, RegWord, RegWord, RegWord, RegWord,
                       RegWord);
Bool VG_(should_we_trace_this_child)(const HChar* path, const HChar** arguments);
Bool VG_(is_exiting)(ThreadId thread);
Int VG_(check_executable)(Bool* is_privileged, const HChar* path, Bool allow_privileged);

SysRes VG_(am_mmap_client_heap)(SizeT bytes, Int protection);
SysRes VG_(am_mmap_anon_fixed_client)(Addr address, SizeT bytes, UInt protection);
SysRes VG_(am_mmap_anon_float_valgrind)(SizeT bytes);
SysRes VG_(am_munmap_client)(Bool* need_discard, Addr address, SizeT bytes);

Bool VG_(get_fnname_raw)(DiEpoch epoch, Addr address, const HChar** symbol);
/// The result lasts until the next name is looked up.
void VG_(demangle)(Bool demangles_languages, Bool decodes_redirections, const HChar* symbol,
                   const HChar** name);

/// Some platforms have more addresses for a function than its entry.
struct SymbolAddresses {
    Addr main;
    Addr others[2];
};
Int VG_(DebugInfo_syms_howmany)(const DebugInfo* object);
/// What is not wanted may be null.
void VG_(DebugInfo_syms_getidx)(const DebugInfo* object, Int index, SymbolAddresses* addresses,
                                UInt* bytes, const HChar** name, const HChar*** other_names,
                                Bool* is_code, Bool* is_indirect, Bool* is_global);

void VG_(stack_limits)(Addr stack_pointer, Addr* lowest, Addr* highest);
#if HS_KNOWS_GUEST
struct UnwindRegisters {
    Addr instruction;
    Addr stack_pointer;
#if defined(VGA_arm64)
    Addr link_register;
#endif
    Addr frame_pointer;
};
/// One step by the call frame information, reading only between the two addresses.
Bool VG_(use_CF_info)(UnwindRegisters* registers, Addr lowest, Addr highest);
#endif

/// An open file, with a cache.
struct DiImage;
DiImage* ML_(img_from_local_file)(const HChar* path);
void ML_(img_done)(DiImage* image);
ULong ML_(img_real_size)(const DiImage* image);
/// Reads at least one byte. An offset past the end makes the core give up.
SizeT ML_(img_get_some)(void* into, DiImage* image, ULong offset, SizeT most_bytes);
#if defined(HAVE_ZSTD_DEBUG_SECTIONS)
ULong ML_(img_mark_compressed_part)(DiImage* image, ULong offset, SizeT bytes,
                                    SizeT uncompressed_bytes, UChar method);
#else
ULong ML_(img_mark_compressed_part)(DiImage* image, ULong offset, SizeT bytes,
                                    SizeT uncompressed_bytes);
#endif

#if defined(HAVE_TINFL_DECOMPRESS)
/// Leaves the counts of what it has read and written in the two sizes. Negative on failure.
Int tinfl_decompress(void* state, const UChar* input, SizeT* input_bytes, UChar* window,
                     UChar* output, SizeT* output_bytes, UInt flags);
#endif

#if defined(HAVE_DEFERRED_DEBUG_INFO)
extern Bool VG_(clo_enable_debuginfod);
void VG_(di_load_di)(DebugInfo* object);
#endif

// Before 3.23, VEX emulates fused multiply-add even where the processor has it.
#if defined(VGA_amd64) && !HAVE_DECL_VEX_HWCAPS_AMD64_FMA3
#define HS_EMULATED_MULTIPLY_ADD 1
void h_generic_calc_MAddF32(float* result, float* x, float* y, float* z);
void h_generic_calc_MAddF64(double* result, double* x, double* y, double* z);
#else
#define HS_EMULATED_MULTIPLY_ADD 0
#endif

}  // extern "C"

namespace heapscope::tool {

#if defined(VGO_linux)
inline constexpr UWord read_at_call = __NR_pread64;
inline constexpr UWord write_at_call = __NR_pwrite64;
inline constexpr Int path_only_flag = 010000000;
#else
inline constexpr UWord read_at_call = __NR_pread;
inline constexpr UWord write_at_call = __NR_pwrite;
inline constexpr Int path_only_flag = VKI_O_RDONLY;
#endif

/// The result of a system call, or its errno value negated.
template <typename... Arguments>
std::int64_t system_call(UWord number, Arguments... arguments) {
    // NOLINTNEXTLINE(google-readability-casting): the arguments are both pointers and integers
    const RegWord words[8] = {(RegWord)arguments...};
    const SysRes result = VG_(do_syscall)(number, words[0], words[1], words[2], words[3], words[4],
                                          words[5], words[6], words[7]);
    return sr_isError(result) != 0 ? -static_cast<std::int64_t>(sr_Err(result))
                                   : static_cast<std::int64_t>(sr_Res(result));
}

#if defined(HAVE_ZSTD_DEBUG_SECTIONS)
inline constexpr bool core_reads_zstd = true;
#else
inline constexpr bool core_reads_zstd = false;
#endif

#if defined(HAVE_TINFL_DECOMPRESS)
inline constexpr bool core_decodes_streams = true;

/// Decodes the next part of a zlib stream over the last part, which `window` holds, and takes what
/// it has used off `input`. Returns the count of new bytes, or 0 on failure.
inline std::size_t inflate_some(void* state, std::span<const UChar>& input,
                                std::span<UChar> window) {
    constexpr UInt has_zlib_header = 1;
    SizeT read = input.size();
    SizeT written = window.size();
    const Int status = tinfl_decompress(state, input.data(), &read, window.data(), window.data(),
                                        &written, has_zlib_header);
    input = input.subspan(read);
    return status >= 0 ? written : 0;
}
#else
inline constexpr bool core_decodes_streams = false;

inline std::size_t inflate_some(void* /*state*/, std::span<const UChar>& /*input*/,
                                std::span<UChar> /*window*/) {
    return 0;
}
#endif

/// Returns the offset at which the image now has the part uncompressed. `method` is ELF's number.
inline ULong mark_compressed(DiImage* image, ULong offset, SizeT bytes, SizeT uncompressed_bytes,
                             [[maybe_unused]] UInt method) {
#if defined(HAVE_ZSTD_DEBUG_SECTIONS)
    return ML_(img_mark_compressed_part)(image, offset, bytes, uncompressed_bytes,
                                         static_cast<UChar>(method));
#else
    return ML_(img_mark_compressed_part)(image, offset, bytes, uncompressed_bytes);
#endif
}

/// From 3.21 on, the preload leaves `realloc(p, 0)` to the tool, and an option says what it means.
inline bool realloc_to_zero_frees() {
#if HAVE_DECL_VGPLAIN_CLO_REALLOC_ZERO_BYTES_FREES
    return VG_(clo_realloc_zero_bytes_frees) != 0;
#else
    return true;
#endif
}

/// From 3.22 on, the aligned callbacks also get the alignment before it was rounded. The overloads
/// let the core's declaration choose, where a cast would hide a mismatch.
template <void* (*allocate)(ThreadId, SizeT size, SizeT alignment)>
struct AlignedCallbacks {
    static void* operator_new(ThreadId thread, SizeT size, SizeT alignment) {
        return allocate(thread, size, alignment);
    }
    static void* operator_new(ThreadId thread, SizeT size, SizeT alignment, SizeT /*original*/) {
        return allocate(thread, size, alignment);
    }
    static void* memalign(ThreadId thread, SizeT alignment, SizeT size) {
        return allocate(thread, size, alignment);
    }
    static void* memalign(ThreadId thread, SizeT alignment, SizeT /*original*/, SizeT size) {
        return allocate(thread, size, alignment);
    }
};

/// From 3.22 on, the preload asks Memcheck to verify sizes and alignments, whatever the tool.
inline bool is_request_for_memcheck_from_preload(UWord code) {
    return VG_IS_TOOL_USERREQ('M', 'C', code) && (code & 0xffff) >= 256;
}

}  // namespace heapscope::tool
