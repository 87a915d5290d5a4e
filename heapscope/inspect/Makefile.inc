inspect_sources = \
    %D%/call_finder.cpp %D%/call_finder.h \
    %D%/holders/objects.h \
    %D%/holders/stacks.h \
    %D%/inspection.cpp %D%/inspection.h \
    %D%/process.h \
    %D%/regions.cpp %D%/regions.h \
    %D%/resident_pages.cpp %D%/resident_pages.h \
    %D%/site_tally.cpp %D%/site_tally.h \
    %D%/threads.h
reading_tests += $(inspect_sources) tests/unit/resident_test.cpp
