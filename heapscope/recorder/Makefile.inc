recorder_sources = \
    %D%/accounts/accounts.cpp %D%/accounts/accounts.h \
    %D%/accounts/frees.cpp %D%/accounts/frees.h \
    %D%/accounts/ledger.cpp %D%/accounts/ledger.h \
    %D%/accounts/limits.h \
    %D%/accounts/merger.cpp %D%/accounts/merger.h \
    %D%/accounts/site_changes.cpp %D%/accounts/site_changes.h \
    %D%/accounts/thread_ledger.cpp %D%/accounts/thread_ledger.h \
    %D%/advice.cpp %D%/advice.h \
    %D%/clock.h %D%/clock_stride.h \
    %D%/control.cpp %D%/control.h \
    %D%/dump_trigger.h \
    %D%/host.h \
    %D%/identity.cpp %D%/identity.h \
    %D%/job.cpp %D%/job.h \
    %D%/mappings/arguments.h \
    %D%/mappings/mappings.cpp %D%/mappings/mappings.h \
    %D%/messages.cpp %D%/messages.h \
    %D%/output/definitions.cpp %D%/output/definitions.h \
    %D%/output/encoder.h \
    %D%/output/history_grid.h \
    %D%/output/holders.cpp %D%/output/holders.h \
    %D%/output/inherited_sums.cpp %D%/output/inherited_sums.h \
    %D%/output/massif_file.cpp %D%/output/massif_file.h \
    %D%/output/output.cpp %D%/output/output.h \
    %D%/output/output_file.cpp %D%/output/output_file.h \
    %D%/output/process_files.cpp %D%/output/process_files.h \
    %D%/output/profile_writer.cpp %D%/output/profile_writer.h \
    %D%/output/queue.cpp %D%/output/queue.h \
    %D%/output/record_swap.cpp %D%/output/record_swap.h \
    %D%/output/state_encoder.cpp %D%/output/state_encoder.h \
    %D%/output/thinning.cpp %D%/output/thinning.h \
    %D%/proc_file.cpp %D%/proc_file.h \
    %D%/process_title.cpp %D%/process_title.h \
    %D%/recorder.cpp %D%/recorder.h \
    %D%/recorder_inspections.cpp \
    %D%/recorder_lifetime.cpp \
    %D%/resident/page_map.h \
    %D%/resident/sampler.cpp %D%/resident/sampler.h \
    %D%/snapshot_table.cpp %D%/snapshot_table.h \
    %D%/stacks/frame_walk.h \
    %D%/stacks/frames.cpp %D%/stacks/frames.h \
    %D%/stacks/full_unwind.h \
    %D%/stacks/function_patterns.cpp %D%/stacks/function_patterns.h \
    %D%/stacks/sites.cpp %D%/stacks/sites.h \
    %D%/stacks/stack_cache.cpp %D%/stacks/stack_cache.h \
    %D%/stacks/strings.h \
    %D%/step_counter.h \
    %D%/timers.cpp %D%/timers.h \
    %D%/triggers/nearest_names.cpp %D%/triggers/nearest_names.h \
    %D%/triggers/trigger.cpp %D%/triggers/trigger.h \
    %D%/triggers/unmatched_trigger.cpp %D%/triggers/unmatched_trigger.h

# The recorder's files are checked with the product's own reader.
recorder_test_support = tests/unit/fake_host.cpp tests/unit/fake_host.h tests/unit/heaps.h
reading_tests += $(recorder_sources) $(recorder_test_support) tests/unit/recorder_test.cpp \
    tests/unit/triggers_test.cpp
