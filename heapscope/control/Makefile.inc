if HAVE_LINUX
command_sources += \
    %D%/deadline.h \
    %D%/descriptor.h \
    %D%/native_socket.cpp %D%/native_socket.h \
    %D%/processes.cpp %D%/processes.h \
    %D%/request.cpp %D%/request.h \
    %D%/targets.cpp %D%/targets.h \
    %D%/vgdb.cpp %D%/vgdb.h \
    %D%/vgdb_channel.cpp %D%/vgdb_channel.h \
    heapscope/cli/ctl.cpp \
    heapscope/cli/live_arguments.h
endif
