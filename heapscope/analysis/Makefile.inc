reading_sources += \
    %D%/activity.cpp %D%/activity.h \
    %D%/attribution.cpp %D%/attribution.h \
    %D%/callers.h \
    %D%/lineup.cpp %D%/lineup.h \
    %D%/names.cpp %D%/names.h \
    %D%/numbered_stacks.h \
    %D%/overview.cpp %D%/overview.h \
    %D%/place.cpp %D%/place.h \
    %D%/plot.cpp %D%/plot.h \
    %D%/ranking.cpp %D%/ranking.h \
    %D%/rebuild.cpp %D%/rebuild.h \
    %D%/runtime_code.cpp %D%/runtime_code.h \
    %D%/stack_table.cpp %D%/stack_table.h \
    %D%/summary.cpp %D%/summary.h
