# What judges series of numbers, and knows nothing of profiles.
classifier_sources = \
    %D%/cycle.cpp \
    %D%/falls.cpp %D%/falls.h \
    %D%/findings.cpp %D%/findings.h \
    %D%/floor.cpp \
    %D%/median.h \
    %D%/offsets.cpp %D%/offsets.h \
    %D%/pools.cpp \
    %D%/rate.cpp \
    %D%/related.cpp \
    %D%/rises.h \
    %D%/series.cpp %D%/series.h \
    %D%/shapes.h \
    %D%/staircase.cpp \
    %D%/teardown.cpp %D%/teardown.h \
    %D%/trend.cpp %D%/trend.h
reading_sources += \
    $(classifier_sources) \
    %D%/growth.cpp %D%/growth.h \
    %D%/merged.cpp %D%/merged.h \
    %D%/sampling.cpp %D%/sampling.h \
    %D%/sites.cpp %D%/sites.h \
    %D%/tracks.cpp %D%/tracks.h
reading_tests += \
    tests/unit/growth_cases.cpp tests/unit/growth_cases.h \
    tests/unit/growth_test.cpp

EXTRA_PROGRAMS += tests/bench/growth_rates
CLEANFILES += tests/bench/growth_rates
tests_bench_growth_rates_SOURCES = \
    $(classifier_sources) heapscope/base/units.cpp \
    tests/bench/growth_rates.cpp tests/unit/growth_cases.cpp

EXTRA_DIST += tests/bench/growth_over_time.py tests/bench/growth_scale.py
