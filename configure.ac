AC_INIT([heapscope], [1.1.0])
AC_CONFIG_SRCDIR([heapscope/format/records.h])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_MACRO_DIRS([m4])
AC_CONFIG_HEADERS([config.h])
AM_INIT_AUTOMAKE([foreign subdir-objects tar-ustar -Wall -Wno-portability])
AM_SILENT_RULES([yes])

AC_PROG_CC
AC_PROG_CXX
AC_PROG_LN_S
AC_PROG_AWK
AM_PROG_AR
LT_INIT
dnl A build with --disable-cli does without it.
PKG_PROG_PKG_CONFIG([], [:])
AC_LANG([C++])

HS_COMPILER
HS_VALGRIND
HS_LINUX
HS_NATIVE
HS_CLI
HS_ATTACH
HS_UNIT_TESTS
AM_CONDITIONAL([CAN_RUN_PROGRAMS], [test "$cross_compiling" != yes])

AC_CONFIG_FILES([Makefile])
AC_OUTPUT
HS_PRINT_SUMMARY
