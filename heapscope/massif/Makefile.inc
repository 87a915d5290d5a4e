massif_sources = \
    %D%/caller_tree.cpp %D%/caller_tree.h \
    %D%/snapshot_choice.cpp %D%/snapshot_choice.h \
    %D%/writer.cpp %D%/writer.h
freestanding_sources += $(massif_sources)
command_sources += $(massif_sources)
freestanding_tests += tests/unit/caller_tree_test.cpp tests/unit/snapshot_choice_test.cpp
