# The language standard and the warnings of every C++ file.
AC_DEFUN([HS_COMPILER], [
AC_ARG_ENABLE([werror], [AS_HELP_STRING([--enable-werror], [treat warnings as errors])])
AC_ARG_ENABLE([quick-build], [AS_HELP_STRING([--enable-quick-build],
  [build from scratch faster, with GCC's precompiled headers and a unity build of the readers])])
AM_CONDITIONAL([QUICK_BUILD], [test "$enable_quick_build" = yes])
CXX="$CXX -std=c++20"
AC_MSG_CHECKING([whether $CXX compiles C++20])
AC_COMPILE_IFELSE([AC_LANG_PROGRAM([[#include <span>
constinit std::span<int> empty;]])],
  [AC_MSG_RESULT([yes])],
  [AC_MSG_RESULT([no])
   AC_MSG_ERROR([a C++20 compiler is needed; name one with CXX=])])
WARNING_FLAGS="-Wall -Wextra -Wshadow -Wconversion -Wno-sign-conversion -Wno-missing-field-initializers -Wno-psabi"
AS_IF([test "$enable_werror" = yes], [WARNING_FLAGS="$WARNING_FLAGS -Werror"])
AC_SUBST([WARNING_FLAGS])
])
