# HS_OPTIONAL(NAME, OPTION, FEATURE, PACKAGE, TEST) turns a feature off if its library is missing
# or --without-OPTION is given. TEST sets hs_found=yes and adds to CLI_CFLAGS and CLI_LIBS.
# It defines HAVE_NAME, for the compiler and as an automake conditional.
AC_DEFUN([HS_OPTIONAL], [
AC_ARG_WITH([$2], [AS_HELP_STRING([--without-$2], [build without $3])])
hs_found=no
AS_IF([test "$enable_cli" != no && test "$with_$2" != no], [$5])
AS_IF([test $hs_found = yes],
  [AC_DEFINE([HAVE_$1], [1], [Define to build $3.])
   hs_state=yes],
  [test "$enable_cli" = no], [hs_state="no (--disable-cli)"],
  [test "$with_$2" = no], [hs_state="no (--without-$2)"],
  [test -n "$with_$2"], [AC_MSG_ERROR([--with-$2 was given, but $4 was not found])],
  [hs_state="no (needs $4)"])
AM_CONDITIONAL([HAVE_$1], [test $hs_found = yes])
HS_SUMMARY([$3], [$hs_state])
])

# HS_OPTIONAL_MODULE(NAME, MODULE) is a TEST that asks pkg-config.
AC_DEFUN([HS_OPTIONAL_MODULE], [
PKG_CHECK_MODULES([$1], [$2],
  [hs_found=yes CLI_CFLAGS="$CLI_CFLAGS $$1_CFLAGS" CLI_LIBS="$CLI_LIBS $$1_LIBS"], [:])
])

# The libraries of the commands that read profiles.
AC_DEFUN([HS_CLI], [
AC_ARG_ENABLE([cli], [AS_HELP_STRING([--disable-cli],
  [build only the tool and `heapscope run', which need no library])])
AS_IF([test "$enable_cli" != no], [
  PKG_CHECK_MODULES([CLI], [CLI11 fmt nlohmann_json zlib], [], [AC_MSG_ERROR([$CLI_PKG_ERRORS

The commands that read profiles need CLI11, fmt, nlohmann-json and zlib (on Debian: libcli11-dev
libfmt-dev nlohmann-json3-dev zlib1g-dev). With --disable-cli, heapscope records without them.])])
  CLI_CFLAGS="$CLI_CFLAGS -pthread"
  CLI_LIBS="$CLI_LIBS -pthread"
  AC_DEFINE([HAVE_CLI], [1], [Define to build the commands that read profiles.])
  HS_SUMMARY([reading commands], [yes])
], [HS_SUMMARY([reading commands], [no (--disable-cli)])])
AM_CONDITIONAL([BUILD_CLI], [test "$enable_cli" != no])

HS_OPTIONAL([BZIP2], [bzip2], [bzip2 input], [libbz2-dev], [
  AC_CHECK_HEADER([bzlib.h],
    [AC_CHECK_LIB([bz2], [BZ2_bzDecompress], [hs_found=yes CLI_LIBS="$CLI_LIBS -lbz2"])])])
HS_OPTIONAL([XZ], [xz], [xz input], [liblzma-dev], [HS_OPTIONAL_MODULE([XZ], [liblzma])])
HS_OPTIONAL([ZSTD], [zstd], [zstd input], [libzstd-dev],
  [HS_OPTIONAL_MODULE([ZSTD], [libzstd >= 1.4])])
HS_OPTIONAL([SQLITE3], [sqlite3], [SQLite export], [libsqlite3-dev],
  [HS_OPTIONAL_MODULE([SQLITE3], [sqlite3])])
HS_OPTIONAL([PROTOZERO], [protozero], [pprof export], [libprotozero-dev],
  [AC_CHECK_HEADER([protozero/version.hpp], [hs_found=yes])])
HS_OPTIONAL([NCURSESW], [ncursesw], [full-screen watch], [libncurses-dev],
  [HS_OPTIONAL_MODULE([NCURSESW], [ncursesw])])
HS_OPTIONAL([LIBIBERTY], [libiberty], [Rust demangling], [libiberty-dev], [
  AC_CHECK_HEADER([libiberty/demangle.h],
    [AC_CHECK_LIB([iberty], [rust_demangle], [hs_found=yes CLI_LIBS="$CLI_LIBS -liberty"])], [],
    [#define HAVE_DECL_BASENAME 1])])
AC_ARG_VAR([CHARTJS], [the path of chart.min.js, version 3, which HTML reports embed])
HS_OPTIONAL([CHARTJS], [chartjs], [HTML report], [libjs-chart.js], [
  : "${CHARTJS:=/usr/share/javascript/chart.js/chart.min.js}"
  AS_IF([test -r "$CHARTJS"], [hs_found=yes])])
])
