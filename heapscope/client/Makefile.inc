requestsdir = $(includedir)/valgrind
requests_HEADERS = include/valgrind/heapscope.h

lib_LTLIBRARIES = lib/libheapscope.la
lib_libheapscope_la_SOURCES = %D%/libheapscope.c
lib_libheapscope_la_CPPFLAGS = $(AM_CPPFLAGS) -isystem $(VALGRIND_INCLUDEDIR)
lib_libheapscope_la_CFLAGS = $(WARNING_FLAGS)
lib_libheapscope_la_LDFLAGS = -version-info 1:0:1
include_HEADERS = %D%/libheapscope.h %D%/heapscope.f90

EXTRA_DIST += COPYING.MIT
