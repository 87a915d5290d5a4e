freestanding_sources += \
    %D%/address_range.h \
    %D%/block_size.h \
    %D%/fragment.h \
    %D%/glob.cpp %D%/glob.h \
    %D%/hash_index.h \
    %D%/hexadecimal.h \
    %D%/immortal.h \
    %D%/memory.h \
    %D%/percent.h \
    %D%/range_map.h \
    %D%/red_zone.h \
    %D%/return_address.h \
    %D%/short_name.cpp %D%/short_name.h \
    %D%/stable_vector.h \
    %D%/text.h \
    %D%/text_buffer.cpp %D%/text_buffer.h \
    %D%/units.cpp %D%/units.h \
    %D%/utf8.h \
    %D%/vector.h
launch_sources += %D%/memory_libc.cpp %D%/text_buffer.cpp
freestanding_tests += \
    %D%/memory_libc.cpp \
    tests/unit/glob_test.cpp \
    tests/unit/range_map_test.cpp \
    tests/unit/stable_vector_test.cpp \
    tests/unit/units_test.cpp
