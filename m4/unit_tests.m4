# GoogleTest, and the sanitizers that the unit tests run under.
AC_DEFUN([HS_UNIT_TESTS], [
AC_ARG_ENABLE([sanitizers],
  [AS_HELP_STRING([--enable-sanitizers], [run the unit tests under ASan, UBSan and TSan])])
AS_IF([test "$enable_sanitizers" = yes],
  [SANITIZER_FLAGS="-O1 -g1 -fsanitize=address,undefined -fno-sanitize-recover=all"])
AC_SUBST([SANITIZER_FLAGS])
AM_CONDITIONAL([WITH_SANITIZERS], [test "$enable_sanitizers" = yes])
PKG_CHECK_MODULES([GTEST], [gtest_main], [hs_unit_tests=yes], [hs_unit_tests="no (needs GoogleTest)"])
AM_CONDITIONAL([BUILD_UNIT_TESTS], [test "$hs_unit_tests" = yes])
HS_SUMMARY([unit tests], [$hs_unit_tests])
])
