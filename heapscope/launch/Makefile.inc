launch_sources += \
    %D%/announcements.cpp %D%/announcements.h \
    %D%/installation.cpp %D%/installation.h \
    %D%/native.cpp %D%/native.h \
    %D%/run.cpp %D%/run.h \
    %D%/supervise.cpp %D%/supervise.h
AM_CPPFLAGS += -DHS_VALGRIND='"$(VALGRIND)"' -DHS_VALGRIND_PLATFORM='"$(VALGRIND_PLATFORM)"' \
    -DHS_TOOL_FOLDER='"$(pkglibexecdir)"'

include %D%/install.inc
