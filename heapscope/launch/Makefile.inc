launch_sources += \
    %D%/announcements.cpp %D%/announcements.h \
    %D%/installation.cpp %D%/installation.h \
    %D%/native.h \
    %D%/run.cpp %D%/run.h \
    %D%/supervise.cpp %D%/supervise.h
if BUILD_NATIVE
launch_sources += %D%/native.cpp $(native_protocol_sources)
else
launch_sources += %D%/no_native.cpp
endif
AM_CPPFLAGS += -DHS_VALGRIND='"$(VALGRIND)"' -DHS_VALGRIND_PLATFORM='"$(VALGRIND_PLATFORM)"' \
    -DHS_TOOL_FOLDER='"$(pkglibexecdir)"'

include %D%/install.inc
