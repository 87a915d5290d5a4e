reading_sources += \
    %D%/callers.cpp %D%/callers.h \
    %D%/demangle.cpp %D%/demangle.h \
    %D%/managed_heap.cpp %D%/managed_heap.h \
    %D%/model.cpp %D%/model.h \
    %D%/names.cpp %D%/names.h \
    %D%/own_code.cpp %D%/own_code.h \
    %D%/pattern_file.cpp %D%/pattern_file.h \
    %D%/patterns.cpp %D%/patterns.h \
    %D%/place.cpp %D%/place.h \
    %D%/roles.cpp %D%/roles.h \
    %D%/runtime_code.cpp %D%/runtime_code.h \
    %D%/stack_index.cpp %D%/stack_index.h \
    %D%/word_list.h \
    %D%/wrappers.cpp %D%/wrappers.h
reading_tests += tests/unit/code_test.cpp
