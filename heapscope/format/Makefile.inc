freestanding_sources += \
    %D%/framing.cpp %D%/framing.h \
    %D%/frees.h \
    %D%/holders.h \
    %D%/inspection.h \
    %D%/lacks.h \
    %D%/records.h \
    %D%/state.h \
    %D%/wire.h
freestanding_tests += tests/unit/cohort_test.cpp
