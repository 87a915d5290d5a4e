reading_sources += \
    %D%/dump.cpp %D%/dump.h \
    %D%/figures.cpp %D%/figures.h \
    %D%/graph.cpp %D%/graph.h \
    %D%/json.cpp %D%/json.h \
    %D%/overview.cpp %D%/overview.h %D%/overview_processes.cpp \
    %D%/process_json.cpp %D%/process_json.h \
    %D%/ranking.cpp %D%/ranking.h \
    %D%/stacks.cpp %D%/stacks.h \
    %D%/summary.cpp %D%/summary.h \
    %D%/table.cpp %D%/table.h \
    %D%/text.cpp %D%/text.h
