reading_sources += \
    %D%/ages.cpp \
    %D%/curve.cpp %D%/curve.h \
    %D%/evidence.h \
    %D%/families.cpp %D%/families.h \
    %D%/findings.cpp %D%/findings.h \
    %D%/forecast.cpp %D%/forecast.h \
    %D%/growth.cpp %D%/growth.h \
    %D%/held_by.cpp %D%/held_by.h \
    %D%/likeness.cpp %D%/likeness.h \
    %D%/merged.cpp %D%/merged.h \
    %D%/offsets.cpp %D%/offsets.h \
    %D%/pace.cpp \
    %D%/pattern.cpp %D%/pattern.h \
    %D%/pauses.cpp %D%/pauses.h \
    %D%/pool.cpp %D%/pool.h \
    %D%/pool_preexisting.cpp %D%/pool_preexisting.h \
    %D%/repetition.cpp \
    %D%/resident.cpp %D%/resident.h \
    %D%/resident_parts.cpp %D%/resident_parts.h \
    %D%/series.cpp %D%/series.h \
    %D%/sign_test.cpp %D%/sign_test.h \
    %D%/sites.cpp %D%/sites.h \
    %D%/size_classes.cpp %D%/size_classes.h \
    %D%/slope.cpp \
    %D%/span.cpp %D%/span.h \
    %D%/span_over_time.cpp %D%/span_over_time.h \
    %D%/step_function.cpp %D%/step_function.h \
    %D%/teardown.cpp %D%/teardown.h \
    %D%/thresholds.h \
    %D%/tracks.cpp %D%/tracks.h \
    %D%/trend.cpp %D%/trend.h
reading_tests += \
    tests/unit/growth_cases.cpp tests/unit/growth_cases.h \
    tests/unit/growth_test.cpp

EXTRA_DIST += tests/bench/growth_accuracy.py tests/bench/growth_over_time.py \
    tests/bench/growth_scale.py
