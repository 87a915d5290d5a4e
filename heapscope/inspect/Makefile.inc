inspect_sources = \
    %D%/arena_heaps.cpp %D%/arena_heaps.h \
    %D%/call_finder.cpp %D%/call_finder.h \
    %D%/emulator.cpp %D%/emulator.h \
    %D%/holders/block_index.cpp %D%/holders/block_index.h \
    %D%/holders/class_names.h \
    %D%/holders/folding.cpp %D%/holders/folding.h \
    %D%/holders/glibc_chunks.cpp %D%/holders/glibc_chunks.h \
    %D%/holders/marker.cpp %D%/holders/marker.h \
    %D%/holders/objects.h \
    %D%/holders/path_graph.cpp %D%/holders/path_graph.h \
    %D%/holders/pointer_pipeline.h \
    %D%/holders/program_memory.cpp %D%/holders/program_memory.h \
    %D%/holders/root_memory.cpp %D%/holders/root_memory.h \
    %D%/holders/root_scan.cpp %D%/holders/root_scan.h \
    %D%/holders/roots.h \
    %D%/holders/scan.cpp %D%/holders/scan.h \
    %D%/holders/stacks.h \
    %D%/holders/summary.cpp %D%/holders/summary.h \
    %D%/inspection.cpp %D%/inspection.h \
    %D%/maps_line.cpp %D%/maps_line.h \
    %D%/objects/data_symbols.cpp %D%/objects/data_symbols.h \
    %D%/objects/debug_file.cpp %D%/objects/debug_file.h \
    %D%/objects/elf_image.cpp %D%/objects/elf_image.h \
    %D%/objects/loaded_objects.cpp %D%/objects/loaded_objects.h \
    %D%/objects/object_reader.cpp %D%/objects/object_reader.h \
    %D%/objects/thread_data.cpp %D%/objects/thread_data.h \
    %D%/pages_in_memory.h \
    %D%/process.h \
    %D%/read_memory.cpp %D%/read_memory.h \
    %D%/regions.cpp %D%/regions.h \
    %D%/resident_pages.cpp %D%/resident_pages.h \
    %D%/site_tally.cpp %D%/site_tally.h \
    %D%/stacks/frame_machine.h \
    %D%/stacks/local_variables.cpp %D%/stacks/local_variables.h \
    %D%/stacks/program_image.cpp %D%/stacks/program_image.h \
    %D%/stacks/program_stacks.h \
    %D%/stacks/unwind_tables.cpp %D%/stacks/unwind_tables.h \
    %D%/stacks/unwinder.cpp %D%/stacks/unwinder.h \
    %D%/stale_pointers.cpp %D%/stale_pointers.h \
    %D%/thread_record.h \
    %D%/threads.h
reading_tests += $(inspect_sources) tests/unit/holders_test.cpp tests/unit/made_up_program.h \
    tests/unit/preexisting_test.cpp tests/unit/resident_test.cpp
