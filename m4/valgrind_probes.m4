# What the tool needs to know of the chosen Valgrind and of the linker.
AC_DEFUN([HS_VALGRIND_PROBES], [
HS_PROBE_CORE_SYMBOLS
HS_PROBE_CORE_DECLARATIONS
HS_PROBE_LOAD_FLAG

hs_file=$VALGRIND_TOOLDIR/none-$VALGRIND_PLATFORM
hs_bytes=0
test -f "$hs_file" && hs_bytes=`wc -c <"$hs_file"`
AC_DEFINE_UNQUOTED([HS_VALGRIND_NONE_BYTES], [$hs_bytes], [The size of that Valgrind's empty tool.])
])

# What heapscope/tool/core.h declares.
AC_DEFUN([HS_PROBE_CORE_SYMBOLS], [
AC_MSG_CHECKING([for the internal symbols of Valgrind's core])
hs_symbols="clo_read_inline_info clo_trace_children clo_merge_recursive_frames clo_fair_sched
  clo_run_libc_freeres fd_hard_limit do_syscall check_executable am_mmap_client_heap
  is_exiting fd_soft_limit am_munmap_valgrind am_munmap_client stack_limits
  DebugInfo_syms_howmany DebugInfo_syms_getidx cl_exec_fd
  am_mmap_anon_fixed_client am_mmap_anon_float_valgrind
  should_we_trace_this_child clo_sym_offsets get_fnname_no_cxx_demangle"
AS_CASE([$VALGRIND_PLATFORM], [amd64-linux | arm64-linux], [hs_symbols="$hs_symbols use_CF_info"])
hs_core_symbols=`$NM $VALGRIND_LIBS 2>/dev/null | $GREP ' [[BCDGST]] '`
hs_core_has() {
  printf '%s\n' "$hs_core_symbols" | $GREP " $[1]\$" >/dev/null
}
for hs_symbol in $hs_symbols; do
  hs_core_has vgPlain_$hs_symbol ||
    AC_MSG_ERROR([Valgrind $VALGRIND_VERSION has no VG_($hs_symbol), which heapscope needs])
done
for hs_symbol in img_from_local_file img_done img_real_size img_get_some img_strcmp_c \
    img_mark_compressed_part read_debuginfo_dwarf3 new_dwarf3_reader; do
  hs_core_has vgModuleLocal_$hs_symbol ||
    AC_MSG_ERROR([Valgrind $VALGRIND_VERSION has no ML_($hs_symbol), which heapscope needs])
done
AC_MSG_RESULT([yes])
AS_IF([hs_core_has vgPlain_di_load_di],
  [AC_DEFINE([HAVE_DEFERRED_DEBUG_INFO], [1], [Define if Valgrind puts off reading DWARF.])])
AS_IF([hs_core_has tinfl_decompress],
  [AC_DEFINE([HAVE_TINFL_DECOMPRESS], [1], [Define if the tool can call Valgrind's zlib decoder.])])
AS_IF([hs_core_has ZSTD_decompress],
  [AC_DEFINE([HAVE_ZSTD_DEBUG_SECTIONS], [1], [Define if Valgrind uncompresses zstd sections.])])

# The passes of VEX that heapscope/tool/ir/optimize.cpp takes over where it finds them.
VEX_WRAP_FLAGS=
AS_IF([hs_core_has concatenate_irsbs],
  [AC_DEFINE([HAVE_VEX_CONCATENATE], [1], [Define if the tool can join blocks for VEX.])
   VEX_WRAP_FLAGS=-Wl,--wrap=concatenate_irsbs])
AS_IF([test "$VALGRIND_ARCH" = amd64 && hs_core_has do_iropt_BB && hs_core_has ado_treebuild_BB],
  [AC_DEFINE([HAVE_VEX_OPTIMIZER], [1], [Define if the tool can optimise blocks for VEX.])
   VEX_WRAP_FLAGS="$VEX_WRAP_FLAGS -Wl,--wrap=do_iropt_BB,--wrap=ado_treebuild_BB"])
AC_SUBST([VEX_WRAP_FLAGS])
])

# What it chooses between. A probe must not say no merely because the headers do not compile.
AC_DEFUN([HS_PROBE_CORE_DECLARATIONS], [
hs_saved_CPPFLAGS=$CPPFLAGS
CPPFLAGS="$CPPFLAGS $VALGRIND_CPPFLAGS"
AC_CHECK_DECL([vgPlain_needs_malloc_replacement], [],
  [AC_MSG_ERROR([the headers of Valgrind $VALGRIND_VERSION do not compile; config.log says why])],
  [[#include "$srcdir/heapscope/tool/valgrind.h"]])
AC_CHECK_DECLS([vgPlain_clo_realloc_zero_bytes_frees, VEX_HWCAPS_AMD64_FMA3], [], [],
  [[#include "$srcdir/heapscope/tool/valgrind.h"]])
CPPFLAGS=$hs_saved_CPPFLAGS
])

# GNU's linkers and LLVM's name the address of an executable differently.
AC_DEFUN([HS_PROBE_LOAD_FLAG], [
AC_MSG_CHECKING([how to set the tool's load address])
hs_saved_LDFLAGS=$LDFLAGS
VALGRIND_LOAD_FLAG=
for hs_flag in --image-base -Ttext-segment; do
  hs_flag=-Wl,$hs_flag=$hs_pc_valt_load_address
  LDFLAGS="-no-pie $hs_flag"
  AC_LINK_IFELSE([AC_LANG_PROGRAM()], [VALGRIND_LOAD_FLAG=$hs_flag])
done
LDFLAGS=$hs_saved_LDFLAGS
test -n "$VALGRIND_LOAD_FLAG" || AC_MSG_ERROR([the linker knows neither -Ttext-segment nor --image-base])
AC_MSG_RESULT([$VALGRIND_LOAD_FLAG])
AC_SUBST([VALGRIND_LOAD_FLAG])
])
