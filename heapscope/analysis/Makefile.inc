reading_sources += \
    %D%/activity.cpp %D%/activity.h \
    %D%/lineup.cpp %D%/lineup.h \
    %D%/numbering.h \
    %D%/outside_heap.cpp %D%/outside_heap.h \
    %D%/overview.cpp %D%/overview.h \
    %D%/parallel.cpp %D%/parallel.h \
    %D%/plot.cpp %D%/plot.h \
    %D%/processes.cpp %D%/processes.h \
    %D%/ranking.cpp %D%/ranking.h \
    %D%/rebuild.cpp %D%/rebuild.h \
    %D%/selection.cpp %D%/selection.h \
    %D%/stack_table.cpp %D%/stack_table.h \
    %D%/summary.cpp %D%/summary.h \
    %D%/check/budgets.cpp %D%/check/budgets.h \
    %D%/check/culprits.cpp %D%/check/culprits.h \
    %D%/check/outcome.cpp %D%/check/outcome.h \
    %D%/check/peak.cpp %D%/check/peak.h \
    %D%/check/run.cpp %D%/check/run.h \
    %D%/inspections/choice.cpp %D%/inspections/choice.h \
    %D%/inspections/held_lines.cpp %D%/inspections/held_lines.h \
    %D%/inspections/holder.cpp %D%/inspections/holder.h \
    %D%/inspections/line_uses.cpp %D%/inspections/line_uses.h \
    %D%/inspections/resident.cpp %D%/inspections/resident.h \
    %D%/inspections/root_ranking.cpp %D%/inspections/root_ranking.h \
    %D%/inspections/scans.cpp %D%/inspections/scans.h

# GCC fuses a * b + c where the processor can, as on arm64. That rounds differently, and a profile
# must give the same verdict and figures on every machine.
heapscope/analysis/%.o heapscope/report/%.o unity/%.o tests/unit/%.o: AM_CXXFLAGS += -ffp-contract=off
