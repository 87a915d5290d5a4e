recorder_sources = \
    %D%/accounts/accounts.cpp %D%/accounts/accounts.h \
    %D%/advice.cpp %D%/advice.h \
    %D%/clock.h \
    %D%/control.cpp %D%/control.h \
    %D%/output/definitions.cpp %D%/output/definitions.h \
    %D%/dump_trigger.h \
    %D%/output/encoder.h \
    %D%/stacks/frame_walk.h \
    %D%/stacks/frames.cpp %D%/stacks/frames.h \
    %D%/stacks/function_patterns.cpp %D%/stacks/function_patterns.h \
    %D%/output/history_grid.h \
    %D%/host.h \
    %D%/identity.cpp %D%/identity.h \
    %D%/output/inherited_sums.cpp %D%/output/inherited_sums.h \
    %D%/job.cpp %D%/job.h \
    %D%/accounts/ledger.cpp %D%/accounts/ledger.h \
    %D%/output/massif_file.cpp %D%/output/massif_file.h \
    %D%/messages.cpp %D%/messages.h \
    %D%/output/output_file.cpp %D%/output/output_file.h \
    %D%/output/outputs.cpp %D%/output/outputs.h \
    %D%/proc_file.cpp %D%/proc_file.h \
    %D%/process_title.cpp %D%/process_title.h \
    %D%/output/profile_writer.cpp %D%/output/profile_writer.h \
    %D%/output/record_swap.cpp %D%/output/record_swap.h \
    %D%/recorder.cpp %D%/recorder.h \
    %D%/recorder_lifetime.cpp \
    %D%/stacks/sites.cpp %D%/stacks/sites.h \
    %D%/snapshot_table.cpp %D%/snapshot_table.h \
    %D%/stacks/stack_cache.cpp %D%/stacks/stack_cache.h \
    %D%/output/state_encoder.cpp %D%/output/state_encoder.h \
    %D%/stacks/strings.h \
    %D%/output/thinning.cpp %D%/output/thinning.h

# The recorder's files are checked with the product's own reader.
reading_tests += $(recorder_sources) \
    tests/unit/fake_host.cpp tests/unit/fake_host.h \
    tests/unit/recorder_test.cpp
