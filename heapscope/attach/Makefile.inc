if BUILD_ATTACH
freestanding_tests += %D%/file_broker.cpp tests/unit/file_broker_test.cpp
command_sources += $(maps_reading_sources) \
    heapscope/cli/attach.cpp \
    heapscope/cli/attached_period.cpp heapscope/cli/attached_period.h \
    %D%/attach.cpp %D%/attach.h \
    %D%/borrowed_thread.cpp %D%/borrowed_thread.h \
    %D%/file_broker.cpp %D%/file_broker.h \
    %D%/injection.cpp %D%/injection.h \
    %D%/library_link.cpp %D%/library_link.h \
    %D%/obstacles.cpp %D%/obstacles.h \
    %D%/process_image.cpp %D%/process_image.h \
    %D%/safe_point.cpp %D%/safe_point.h \
    %D%/sleep_clock.cpp %D%/sleep_clock.h \
    %D%/stub.cpp %D%/stub.h \
    %D%/target.cpp %D%/target.h \
    heapscope/native/stopping/system_calls.cpp \
    heapscope/native/stopping/traced_thread.cpp \
    heapscope/native/stopping/transfers.cpp
endif
