reading_sources += \
    %D%/activity.cpp %D%/activity.h \
    %D%/budgets.cpp %D%/budgets.h \
    %D%/check.cpp %D%/check.h \
    %D%/culprits.cpp %D%/culprits.h \
    %D%/held_lines.cpp %D%/held_lines.h \
    %D%/holder.cpp %D%/holder.h \
    %D%/inspections.cpp %D%/inspections.h \
    %D%/line_uses.cpp %D%/line_uses.h \
    %D%/lineup.cpp %D%/lineup.h \
    %D%/numbering.h \
    %D%/outside_heap.cpp %D%/outside_heap.h \
    %D%/overview.cpp %D%/overview.h \
    %D%/parallel.cpp %D%/parallel.h \
    %D%/peak.cpp %D%/peak.h \
    %D%/plot.cpp %D%/plot.h \
    %D%/processes.cpp %D%/processes.h \
    %D%/ranking.cpp %D%/ranking.h \
    %D%/rebuild.cpp %D%/rebuild.h \
    %D%/resident.cpp %D%/resident.h \
    %D%/root_ranking.cpp %D%/root_ranking.h \
    %D%/scans.cpp %D%/scans.h \
    %D%/selection.cpp %D%/selection.h \
    %D%/stack_table.cpp %D%/stack_table.h \
    %D%/summary.cpp %D%/summary.h

# GCC fuses a * b + c where the processor can, as on arm64. That rounds differently, and a profile
# must give the same verdict and figures on every machine.
heapscope/analysis/%.o heapscope/report/%.o tests/unit/%.o: AM_CXXFLAGS += -ffp-contract=off
