inspect_sources = \
    %D%/call_finder.cpp %D%/call_finder.h \
    %D%/holders/data_symbols.cpp %D%/holders/data_symbols.h \
    %D%/holders/elf_image.cpp %D%/holders/elf_image.h \
    %D%/holders/loaded_objects.cpp %D%/holders/loaded_objects.h \
    %D%/holders/object_reader.cpp %D%/holders/object_reader.h \
    %D%/holders/objects.h \
    %D%/holders/stacks.h \
    %D%/holders/thread_data.cpp %D%/holders/thread_data.h \
    %D%/inspection.cpp %D%/inspection.h \
    %D%/maps_line.cpp %D%/maps_line.h \
    %D%/process.h \
    %D%/regions.cpp %D%/regions.h \
    %D%/resident_pages.cpp %D%/resident_pages.h \
    %D%/site_tally.cpp %D%/site_tally.h \
    %D%/threads.h
reading_tests += $(inspect_sources) tests/unit/resident_test.cpp
