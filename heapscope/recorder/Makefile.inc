recorder_sources = \
    %D%/accounts.cpp %D%/accounts.h \
    %D%/advice.cpp %D%/advice.h \
    %D%/clock.h \
    %D%/control.cpp %D%/control.h \
    %D%/definitions.cpp %D%/definitions.h \
    %D%/dump_trigger.h \
    %D%/encoder.h \
    %D%/frame_walk.h \
    %D%/frames.cpp %D%/frames.h \
    %D%/function_patterns.cpp %D%/function_patterns.h \
    %D%/history_grid.h \
    %D%/host.h \
    %D%/identity.cpp %D%/identity.h \
    %D%/inherited_sums.cpp %D%/inherited_sums.h \
    %D%/job.cpp %D%/job.h \
    %D%/ledger.cpp %D%/ledger.h \
    %D%/massif_file.cpp %D%/massif_file.h \
    %D%/messages.cpp %D%/messages.h \
    %D%/output_file.cpp %D%/output_file.h \
    %D%/outputs.cpp %D%/outputs.h \
    %D%/proc_file.cpp %D%/proc_file.h \
    %D%/process_title.cpp %D%/process_title.h \
    %D%/profile_writer.cpp %D%/profile_writer.h \
    %D%/record_swap.cpp %D%/record_swap.h \
    %D%/recorder.cpp %D%/recorder.h \
    %D%/recorder_lifetime.cpp \
    %D%/sites.cpp %D%/sites.h \
    %D%/snapshot_table.cpp %D%/snapshot_table.h \
    %D%/stack_cache.cpp %D%/stack_cache.h \
    %D%/state_encoder.cpp %D%/state_encoder.h \
    %D%/strings.h \
    %D%/thinning.cpp %D%/thinning.h

# The recorder's files are checked with the product's own reader.
reading_tests += $(recorder_sources) \
    tests/unit/fake_host.cpp tests/unit/fake_host.h \
    tests/unit/recorder_test.cpp
