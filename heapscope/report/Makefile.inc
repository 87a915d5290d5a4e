reading_sources += \
    %D%/check.h \
    %D%/check_files.cpp \
    %D%/check_text.cpp \
    %D%/dump.cpp %D%/dump.h \
    %D%/figures.cpp %D%/figures.h \
    %D%/graph.cpp %D%/graph.h \
    %D%/growth.h \
    %D%/growth_holders.cpp \
    %D%/growth_json.cpp \
    %D%/growth_resident.cpp \
    %D%/growth_routes.cpp \
    %D%/growth_text.cpp \
    %D%/growth_words.cpp \
    %D%/holder.cpp %D%/holder.h \
    %D%/holders.h \
    %D%/holders_json.cpp \
    %D%/holders_text.cpp \
    %D%/inspections.cpp %D%/inspections.h \
    %D%/json.cpp %D%/json.h \
    %D%/overview.cpp %D%/overview.h \
    %D%/overview_processes.cpp \
    %D%/process_json.cpp %D%/process_json.h \
    %D%/ranking.cpp %D%/ranking.h \
    %D%/resident.h \
    %D%/resident_json.cpp \
    %D%/resident_text.cpp \
    %D%/resident_words.cpp \
    %D%/selection.cpp %D%/selection.h \
    %D%/stacks.cpp %D%/stacks.h \
    %D%/summary.cpp %D%/summary.h \
    %D%/table.cpp %D%/table.h \
    %D%/text.cpp %D%/text.h
