if HAVE_LINUX
command_sources += \
    %D%/list.cpp %D%/list.h \
    %D%/screen.cpp %D%/screen.h \
    %D%/view.cpp %D%/view.h \
    %D%/watched_process.cpp %D%/watched_process.h \
    heapscope/cli/watch.cpp
endif
