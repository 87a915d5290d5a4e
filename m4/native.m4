# Every profiled process loads the reader of symbols, which is faster without a shared C++ runtime.
AC_DEFUN([HS_STATIC_RUNTIME], [
hs_flags="-static-libstdc++ -static-libgcc -Wl,--exclude-libs,ALL,--gc-sections"
hs_saved_ldflags=$LDFLAGS
LDFLAGS="$LDFLAGS -shared -fPIC $hs_flags"
AC_LINK_IFELSE([AC_LANG_PROGRAM([[#include <string>]], [[throw std::to_string(1);]])],
  [AC_SUBST([STATIC_RUNTIME_FLAGS], [$hs_flags])])
LDFLAGS=$hs_saved_ldflags
])

# With libiberty, --alloc-fn and --ignore-fn take Rust's names. It comes only as an archive, which
# must be fit to link into a shared library.
AC_DEFUN([HS_NATIVE_RUST_NAMES], [
hs_saved_ldflags=$LDFLAGS
hs_saved_libs=$LIBS
LDFLAGS="$LDFLAGS -shared -fPIC -Wl,-z,defs"
LIBS="$LIBS -liberty"
AS_IF([test "$with_libiberty" != no],
  [AC_LINK_IFELSE([AC_LANG_PROGRAM([[#define HAVE_DECL_BASENAME 1
#include <libiberty/demangle.h>]], [[return rust_demangle("", 0) != nullptr;]])],
    [AC_DEFINE([HAVE_NATIVE_RUST_NAMES], [1], [Define if native mode can demangle Rust.])
     NATIVE_LIBS="$NATIVE_LIBS -liberty"])])
LDFLAGS=$hs_saved_ldflags
LIBS=$hs_saved_libs
])

# With libzstd, debug sections in that format are read whatever libelf's version.
AC_DEFUN([HS_NATIVE_ZSTD], [
PKG_CHECK_MODULES([NATIVE_ZSTD], [libzstd],
  [AC_DEFINE([HAVE_NATIVE_ZSTD], [1], [Define if native mode can unpack zstd itself.])
   NATIVE_CFLAGS="$NATIVE_CFLAGS $NATIVE_ZSTD_CFLAGS"
   NATIVE_LIBS="$NATIVE_LIBS $NATIVE_ZSTD_LIBS"], [:])
])

# With Zydis, which has no pkg-config file, native mode can patch amd64 code for --start-at and its
# kin.
AC_DEFUN([HS_NATIVE_TRIGGERS], [
hs_triggers="no (needs libzydis-dev 4)"
hs_saved_libs=$LIBS
LIBS="$LIBS -lZydis"
AS_IF([test "$with_zydis" = no], [hs_triggers="no (--without-zydis)"],
  [AC_LINK_IFELSE([AC_LANG_PROGRAM([[#include <Zydis/Zydis.h>]],
    [[return ZydisDecoderDecodeFull(nullptr, nullptr, 0, nullptr, nullptr);]])], [hs_triggers=yes])])
LIBS=$hs_saved_libs
AC_COMPILE_IFELSE([AC_LANG_PROGRAM([], [[return __x86_64__;]])], [],
  [hs_triggers="no (needs amd64)"])
AS_IF([test "$hs_triggers" = yes],
  [AC_DEFINE([HAVE_NATIVE_TRIGGERS], [1], [Define if native mode can patch functions.])
   NATIVE_LIBS="$NATIVE_LIBS -lZydis"],
  [test "$with_zydis" = yes],
  [AC_MSG_ERROR([--with-zydis was given, but native triggers: $hs_triggers])])
])

# Native mode needs libunwind, libdw and glibc's dlmopen. Without them, only it is left out.
AC_DEFUN([HS_NATIVE], [
AC_ARG_WITH([native], [AS_HELP_STRING([--without-native], [build without `heapscope run --native'])])
AC_ARG_WITH([zydis],
  [AS_HELP_STRING([--without-zydis], [build native mode without --start-at and its kin])])
hs_triggers="no (needs native mode)"
hs_state="no (--without-native)"
AS_IF([test "$hs_linux" != yes], [hs_state=$hs_linux], [test "$with_native" != no], [
  PKG_CHECK_MODULES([NATIVE], [libunwind libdw libelf], [hs_state=yes],
    [hs_state="no (needs libunwind-dev and libdw-dev)"])
  AC_COMPILE_IFELSE([AC_LANG_PROGRAM([[#include <dlfcn.h>
static_assert(sizeof(void*) == 8);]], [[dlmopen(LM_ID_NEWLM, "", RTLD_NOW);]])], [],
    [hs_state="no (needs a 64-bit glibc)"])])
AS_IF([test "$hs_state" = yes],
  [AC_DEFINE([HAVE_NATIVE], [1], [Define to build native mode.])
   HS_STATIC_RUNTIME
   HS_NATIVE_RUST_NAMES
   HS_NATIVE_TRIGGERS
   HS_NATIVE_ZSTD],
  [test "$with_native" = yes], [AC_MSG_ERROR([--with-native was given, but native mode: $hs_state])])
AC_DEFINE_UNQUOTED([HS_NATIVE_STATE], ["$hs_state"], [What configure said of native mode.])
AM_CONDITIONAL([BUILD_NATIVE], [test "$hs_state" = yes])
AM_CONDITIONAL([BUILD_NATIVE_TRIGGERS], [test "$hs_triggers" = yes])
HS_SUMMARY([native mode], [$hs_state])
HS_SUMMARY([native triggers], [$hs_triggers])
])
