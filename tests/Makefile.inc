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
tests_unit_unit_tests_SOURCES += $(reading_sources) $(reading_tests)
endif
endif
