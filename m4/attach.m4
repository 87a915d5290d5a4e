# `heapscope attach' needs native mode, and knows the registers of amd64 alone.
AC_DEFUN([HS_ATTACH], [
hs_state=yes
AC_COMPILE_IFELSE([AC_LANG_PROGRAM([[#if !defined(__x86_64__)
#error
#endif]])], [], [hs_state="no (needs amd64)"])
AM_COND_IF([BUILD_NATIVE], [], [hs_state="no (needs native mode)"])
AM_COND_IF([HAVE_LINUX], [], [hs_state=$hs_linux])
AM_COND_IF([BUILD_CLI], [], [hs_state="no (--disable-cli)"])
AS_IF([test "$hs_state" = yes],
  [PKG_CHECK_MODULES([ATTACH], [libdw libelf])
   CLI_CFLAGS="$CLI_CFLAGS $ATTACH_CFLAGS"
   CLI_LIBS="$CLI_LIBS $ATTACH_LIBS -ldl"
   AC_DEFINE([HAVE_ATTACH], [1], [Define to build the command attach.])])
AC_DEFINE_UNQUOTED([HS_ATTACH_STATE], ["$hs_state"], [What configure said of attach.])
AM_CONDITIONAL([BUILD_ATTACH], [test "$hs_state" = yes])
HS_SUMMARY([attach], [$hs_state])
])
