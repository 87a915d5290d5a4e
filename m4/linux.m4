# The tool and the readers need only POSIX. All that needs /proc, ptrace or a preloaded library
# depends on this.
AC_DEFUN([HS_LINUX], [
AC_ARG_WITH([linux], [AS_HELP_STRING([--without-linux],
  [build only what needs no feature of Linux, as on any other system])])
AS_CASE([$with_linux:$host_os],
  [no:*], [hs_linux="no (--without-linux)"],
  [*:linux*], [hs_linux=yes],
  [yes:*], [AC_MSG_ERROR([--with-linux was given, but this is $host_os])],
  [hs_linux="no (needs Linux)"])
AS_IF([test "$hs_linux" = yes],
  [AC_DEFINE([HAVE_LINUX], [1], [Define to use /proc and the system calls that only Linux has.])])
AC_DEFINE_UNQUOTED([HS_LINUX_STATE], ["$hs_linux"], [What configure said of those.])
AM_CONDITIONAL([HAVE_LINUX], [test "$hs_linux" = yes])
HS_SUMMARY([ctl, watch, inspections], [$hs_linux])
])
