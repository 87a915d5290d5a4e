if BUILD_UNIT_TESTS
# The code under test is compiled again, so that the sanitizers see it.
check_PROGRAMS += tests/unit/unit_tests
TESTS += tests/unit/unit_tests
tests_unit_unit_tests_SOURCES = $(freestanding_sources) $(freestanding_tests)
tests_unit_unit_tests_CPPFLAGS = $(AM_CPPFLAGS) $(GTEST_CFLAGS) $(CLI_CFLAGS) \
    -DHS_SOURCE_DIR='"$(abs_top_srcdir)"'
tests_unit_unit_tests_CXXFLAGS = $(AM_CXXFLAGS) $(SANITIZER_FLAGS)
# Optimising instrumented code takes five times as long, and gains less than that.
$(tests_unit_unit_tests_OBJECTS): override CXXFLAGS += $(if $(SANITIZER_FLAGS),-O0)
tests_unit_unit_tests_LDADD = $(GTEST_LIBS) $(CLI_LIBS)
if BUILD_CLI
tests_unit_unit_tests_SOURCES += $(reading_tests)
nodist_tests_unit_unit_tests_SOURCES = $(reading_units)

if BUILD_NATIVE
tests_unit_unit_tests_SOURCES += $(shared_recorder_tests)

# ThreadSanitizer cannot share a program with the other sanitizers.
if WITH_SANITIZERS
thread_sanitizer_flags = -g1 -fsanitize=thread
check_PROGRAMS += tests/unit/thread_tests
TESTS += tests/unit/thread_tests
tests_unit_thread_tests_SOURCES = $(freestanding_sources) heapscope/base/memory_libc.cpp \
    $(recorder_sources) $(recorder_test_support) $(shared_recorder_tests)
nodist_tests_unit_thread_tests_SOURCES = unity/profile.cpp
tests_unit_thread_tests_CPPFLAGS = $(tests_unit_unit_tests_CPPFLAGS)
tests_unit_thread_tests_CXXFLAGS = $(AM_CXXFLAGS) $(thread_sanitizer_flags)
$(tests_unit_thread_tests_OBJECTS): override CXXFLAGS += -O0
tests_unit_thread_tests_LDADD = $(tests_unit_unit_tests_LDADD)
endif
endif
endif
endif
