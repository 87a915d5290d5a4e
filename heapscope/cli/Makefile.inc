command_sources += \
    %D%/check.cpp \
    %D%/command.cpp \
    %D%/diff.cpp \
    %D%/dispatch.cpp \
    %D%/dump.cpp \
    %D%/growth.cpp \
    %D%/holders.cpp \
    %D%/input_options.cpp %D%/input_options.h \
    %D%/missing_commands.cpp %D%/missing_commands.h \
    %D%/output.cpp %D%/output.h \
    %D%/output_file.cpp %D%/output_file.h \
    %D%/ranking_options.cpp %D%/ranking_options.h \
    %D%/report.cpp \
    %D%/resident.cpp \
    %D%/top.cpp

bin_PROGRAMS += bin/heapscope
bin_heapscope_SOURCES = %D%/main.cpp %D%/command.h $(launch_sources)
bin_heapscope_CPPFLAGS = $(AM_CPPFLAGS) $(CLI_CFLAGS)
bin_heapscope_LDADD = $(CLI_LIBS)
# The few freestanding files that the reading side shares with the tool.
shared_sources = heapscope/base/glob.cpp heapscope/base/short_name.cpp heapscope/base/units.cpp \
    heapscope/format/framing.cpp
bin_heapscope_SOURCES += $(shared_sources)
if BUILD_CLI
# Not through a library, from which the linker would drop the commands that register themselves.
bin_heapscope_SOURCES += $(command_sources)
if QUICK_BUILD
nodist_bin_heapscope_SOURCES += $(reading_units)
else
bin_heapscope_SOURCES += $(reading_sources)
endif
endif
