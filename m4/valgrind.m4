# Finds the Valgrind to build against: an installed one, or a source tree after `make'.
AC_DEFUN([HS_VALGRIND], [
AC_ARG_WITH([valgrind], [AS_HELP_STRING([--with-valgrind=DIR],
  [build against the Valgrind that is installed under DIR, or was built in DIR])])
HS_FIND_VALGRIND_PC
HS_READ_VALGRIND_PC
AS_IF([test -d "$hs_valgrind_root/coregrind"], [HS_VALGRIND_IN_TREE], [HS_VALGRIND_INSTALLED])

test -f "$VALGRIND_TOOLDIR/vgpreload_core-$VALGRIND_PLATFORM.so" ||
  AC_MSG_ERROR([vgpreload_core-$VALGRIND_PLATFORM.so is not in $VALGRIND_TOOLDIR: is Valgrind built?])
VALGRIND_LIBS="$hs_core_folder/libcoregrind-$VALGRIND_PLATFORM.a"
VALGRIND_LIBS="$VALGRIND_LIBS $hs_vex_folder/libvex-$VALGRIND_PLATFORM.a"
VALGRIND_LIBS="$VALGRIND_LIBS $hs_core_folder/libgcc-sup-$VALGRIND_PLATFORM.a"
VALGRIND_PRELOAD_ARCHIVE=$hs_core_folder/libreplacemalloc_toolpreload-$VALGRIND_PLATFORM.a
for hs_file in $VALGRIND_LIBS $VALGRIND_PRELOAD_ARCHIVE "$VALGRIND_INCLUDEDIR/pub_tool_basics.h"; do
  test -f "$hs_file" ||
    AC_MSG_ERROR([$hs_file is missing: install Valgrind's headers and static libraries])
done
hs_target=${VALGRIND_ARCH}_$VALGRIND_OS
VALGRIND_CPPFLAGS="$VALGRIND_CPPFLAGS -DVGA_$VALGRIND_ARCH=1 -DVGO_$VALGRIND_OS=1"
VALGRIND_CPPFLAGS="$VALGRIND_CPPFLAGS -DVGP_$hs_target=1 -DVGPV_${hs_target}_vanilla=1"

HS_VALGRIND_PROBES

AC_SUBST([VALGRIND])
AC_SUBST([VALGRIND_VERSION])
AC_SUBST([VALGRIND_PLATFORM])
AC_SUBST([VALGRIND_INCLUDEDIR])
AC_SUBST([VALGRIND_TOOLDIR])
AC_SUBST([VALGRIND_CPPFLAGS])
AC_SUBST([VALGRIND_LIBS])
AC_SUBST([VALGRIND_PRELOAD_ARCHIVE])
AC_DEFINE_UNQUOTED([HS_VALGRIND_VERSION], ["$VALGRIND_VERSION"], [The Valgrind built against.])
HS_SUMMARY([Valgrind], [$VALGRIND_VERSION for $VALGRIND_PLATFORM, $VALGRIND])
])

# Sets hs_valgrind_pc, and hs_valgrind_root unless pkg-config found the file.
AC_DEFUN([HS_FIND_VALGRIND_PC], [
hs_valgrind_pc= hs_valgrind_root=
AS_CASE([$with_valgrind],
  [no], [AC_MSG_ERROR([heapscope cannot be built without Valgrind])],
  ['' | yes], [
    AS_IF([test -n "$PKG_CONFIG" && $PKG_CONFIG --exists valgrind],
      [hs_valgrind_pc=`$PKG_CONFIG --variable=pcfiledir valgrind`/valgrind.pc],
      [hs_file=`command -v valgrind`],
      [hs_valgrind_root=`AS_DIRNAME(["$hs_file"])`/..],
      [AC_MSG_ERROR([Valgrind was not found: install it, or pass --with-valgrind=DIR])])],
  [hs_valgrind_root=$with_valgrind])
AS_IF([test -n "$hs_valgrind_root"], [
  test -d "$hs_valgrind_root" || AC_MSG_ERROR([--with-valgrind: $hs_valgrind_root is not a folder])
  hs_valgrind_root=`cd "$hs_valgrind_root" && pwd`
  for hs_folder in "$hs_valgrind_root" "$hs_valgrind_root"/lib*/pkgconfig "$hs_valgrind_root"/lib/*/pkgconfig; do
    test -f "$hs_folder/valgrind.pc" && hs_valgrind_pc=$hs_folder/valgrind.pc
  done
  test -n "$hs_valgrind_pc" || AC_MSG_ERROR([there is no valgrind.pc under $hs_valgrind_root.
Install Valgrind's development files, or name a prefix or a built source tree with --with-valgrind=DIR.])])
])

# Reads the file itself, as a cluster may have no pkg-config.
AC_DEFUN([HS_READ_VALGRIND_PC], [
eval "`sed -n -e 's/[$]{/&hs_pc_/g' -e 's/^Version: */version=/' \
  -e 's/^\([[a-z_]]*\)=\(.*\)/hs_pc_\1="\2"/p' "$hs_valgrind_pc"`"
VALGRIND_VERSION=$hs_pc_version
VALGRIND_ARCH=$hs_pc_arch
VALGRIND_OS=$hs_pc_os
VALGRIND_PLATFORM=$hs_pc_platform
AS_CASE([$VALGRIND_VERSION],
  [3.19.* | 3.2[[0-7]].*], [],
  [[[12]].* | 3.?.* | 3.1?.*], [AC_MSG_ERROR([Valgrind 3.19 or later is needed, not $VALGRIND_VERSION])],
  [AC_MSG_WARN([Valgrind $VALGRIND_VERSION is newer than those tested; try scripts/check-valgrind])])
])

AC_DEFUN([HS_VALGRIND_INSTALLED], [
VALGRIND=$hs_pc_exec_prefix/bin/valgrind
VALGRIND_INCLUDEDIR=$hs_pc_includedir
VALGRIND_CPPFLAGS="-isystem $VALGRIND_INCLUDEDIR"
hs_core_folder=$hs_pc_libdir/valgrind
hs_vex_folder=$hs_core_folder
VALGRIND_TOOLDIR=$hs_pc_exec_prefix/libexec/valgrind
for hs_folder in "$hs_pc_exec_prefix/lib/valgrind" "$hs_core_folder"; do
  test -f "$hs_folder/vgpreload_core-$VALGRIND_PLATFORM.so" && VALGRIND_TOOLDIR=$hs_folder
done
])

# The paths in a tree's valgrind.pc are those of an installation that may never happen.
AC_DEFUN([HS_VALGRIND_IN_TREE], [
VALGRIND=$hs_valgrind_root/coregrind/valgrind
VALGRIND_INCLUDEDIR=$hs_valgrind_root/include
VALGRIND_CPPFLAGS="-isystem $VALGRIND_INCLUDEDIR -isystem $hs_valgrind_root/VEX/pub"
hs_core_folder=$hs_valgrind_root/coregrind
hs_vex_folder=$hs_valgrind_root/VEX
VALGRIND_TOOLDIR=$hs_valgrind_root/.in_place
])
