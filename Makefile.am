# One makefile for the whole tree; each folder lists its own files in a Makefile.inc.
ACLOCAL_AMFLAGS = -I m4
AM_CPPFLAGS = -I$(top_srcdir) -I$(top_srcdir)/include
AM_CXXFLAGS = $(WARNING_FLAGS)

bin_PROGRAMS =
noinst_PROGRAMS =
check_PROGRAMS =
EXTRA_PROGRAMS =
noinst_LIBRARIES =
TESTS =
BUILT_SOURCES =
CLEANFILES =
nodist_bin_heapscope_SOURCES =
EXTRA_DIST = docs

# Code that runs inside the profiled process, without the C++ runtime.
freestanding_sources =
# Code that reads, analyses and prints profiles, without the command line.
reading_sources =
# The commands that need it.
command_sources =
# What `heapscope run` needs, which is the standard library alone.
launch_sources =
# Code that includes Valgrind's tool headers.
tool_sources =
# GoogleTest files for the freestanding and the reading code.
freestanding_tests =
reading_tests =

include heapscope/base/Makefile.inc
include heapscope/dwarf/Makefile.inc
include heapscope/format/Makefile.inc
include heapscope/massif/Makefile.inc
include heapscope/protocol/Makefile.inc
include heapscope/recorder/Makefile.inc
include heapscope/inspect/Makefile.inc
include heapscope/tool/Makefile.inc
include heapscope/tool/ir/Makefile.inc
include heapscope/native/triggers/Makefile.inc
include heapscope/native/Makefile.inc
include heapscope/launch/Makefile.inc
include heapscope/client/Makefile.inc
include heapscope/profile/Makefile.inc
include heapscope/analysis/Makefile.inc
include heapscope/analysis/code/Makefile.inc
include heapscope/analysis/growth/Makefile.inc
include heapscope/report/Makefile.inc
include heapscope/report/html/Makefile.inc
include heapscope/report/export/Makefile.inc
include heapscope/control/Makefile.inc
include heapscope/attach/Makefile.inc
include heapscope/watch/Makefile.inc
include heapscope/quick_build.inc
include heapscope/cli/Makefile.inc
include packaging/Makefile.inc
include tests/Makefile.inc
include tests/bench/Makefile.inc

install-exec-local: install-tool
install-data-local: install-package-files install-manual
uninstall-local: uninstall-tool uninstall-package-files uninstall-manual

EXTRA_DIST += README.md examples scripts .clang-format .clang-tidy .flake8 \
    pytest.ini tests/integration tests/programs

dist-hook:
	find $(distdir) -name __pycache__ -prune -exec rm -r {} +
