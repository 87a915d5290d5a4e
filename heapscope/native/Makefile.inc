native_files =
%C%_preload_so_SHORTNAME = native
%C%_symbols_so_SHORTNAME = symbols
%C%_load_hook_so_SHORTNAME = load_hook
shared_recorder_tests = %D%/counting/shared_recorder.cpp tests/unit/shared_recorder_test.cpp \
    tests/unit/readers_gate_test.cpp tests/unit/threaded_process.cpp tests/unit/threaded_process.h
# The reader of symbols and `heapscope attach` share these.
maps_reading_sources = heapscope/inspect/maps_line.cpp heapscope/recorder/proc_file.cpp \
    %D%/symbols/address_space.cpp %D%/symbols/address_space.h %D%/symbols/host_files_libc.cpp

if BUILD_NATIVE
freestanding_tests += tests/unit/block_table_test.cpp
noinst_PROGRAMS += %D%/preload.so %D%/symbols.so %D%/load_hook.so
%C%_preload_so_SOURCES = $(native_protocol_sources) $(freestanding_sources) $(recorder_sources) \
    $(inspect_sources) $(native_trigger_sources) \
    %D%/abstract_socket.h \
    %D%/attaching/attach.cpp %D%/attaching/attach.h \
    %D%/attaching/command_link.cpp %D%/attaching/command_link.h \
    %D%/attaching/idle_mark.cpp %D%/attaching/idle_mark.h \
    %D%/context.h \
    %D%/control/control_socket.cpp %D%/control/control_socket.h \
    %D%/control/requests.cpp %D%/control/requests.h \
    %D%/control/service.cpp %D%/control/service.h \
    %D%/counting/block_table.h \
    %D%/counting/caller.h \
    %D%/counting/events.cpp %D%/counting/events.h \
    %D%/counting/fast_paths.cpp %D%/counting/fast_paths.h \
    %D%/counting/live_blocks.h \
    %D%/counting/mappings.cpp %D%/counting/mappings.h \
    %D%/counting/readers_gate.h \
    %D%/counting/recorder_guard.h \
    %D%/counting/shadow_map.h \
    %D%/counting/shared_recorder.cpp %D%/counting/shared_recorder.h \
    %D%/counting/stack_walker.cpp %D%/counting/stack_walker.h \
    %D%/counting/threads.cpp %D%/counting/threads.h \
    %D%/fences.h \
    %D%/hooks/allocator_facts.cpp %D%/hooks/allocator_facts.h \
    %D%/hooks/allocators.cpp \
    %D%/hooks/deep_binding.cpp \
    %D%/hooks/dynamic_object.cpp %D%/hooks/dynamic_object.h \
    %D%/hooks/late_hooks.cpp %D%/hooks/late_hooks.h \
    %D%/hooks/mapping_calls.cpp \
    %D%/hooks/next.cpp %D%/hooks/next.h \
    %D%/hooks/operators.cpp %D%/hooks/operators.h \
    %D%/hooks/optional_allocators.cpp \
    %D%/hooks/other_allocators.cpp \
    %D%/hooks/rebinding.cpp %D%/hooks/rebinding.h \
    %D%/hooks/redirects.cpp %D%/hooks/redirects.h \
    %D%/hooks/set_up_heap.h \
    %D%/hooks/thread_calls.cpp %D%/hooks/thread_calls.h \
    %D%/hooks/wrappers.h \
    %D%/host/host_files.cpp \
    %D%/host/host_process.cpp %D%/host/host_process.h \
    %D%/host/memory.cpp %D%/host/memory.h \
    %D%/host/own_memory.cpp %D%/host/own_memory.h \
    %D%/host/runtime.cpp \
    %D%/inspections/inspection.cpp %D%/inspections/inspection.h \
    %D%/inspections/own_registers.h \
    %D%/inspections/program_objects.h \
    %D%/inspections/program_scopes.h \
    %D%/inspections/resting_threads.cpp %D%/inspections/resting_threads.h \
    %D%/leaf_lock.h \
    %D%/object_extent.h \
    %D%/own_stack.h \
    %D%/process/closing.cpp \
    %D%/process/descriptor_gate.cpp %D%/process/descriptor_gate.h \
    %D%/process/descriptors.cpp %D%/process/descriptors.h \
    %D%/process/environment.cpp %D%/process/environment.h \
    %D%/process/exec.cpp \
    %D%/process/executable_checks.cpp %D%/process/executable_checks.h \
    %D%/process/fork_order.cpp %D%/process/fork_order.h \
    %D%/process/forks.cpp %D%/process/forks.h \
    %D%/process/lifetime.cpp %D%/process/lifetime.h \
    %D%/process/rights.cpp \
    %D%/process/signals.cpp %D%/process/signals.h \
    %D%/process/thread_stacks.cpp %D%/process/thread_stacks.h \
    %D%/process/unprofiled_children.cpp %D%/process/unprofiled_children.h \
    %D%/session.cpp %D%/session.h \
    %D%/session_use.h \
    %D%/start_up.cpp %D%/start_up.h \
    %D%/stopping/bare_call.h \
    %D%/stopping/cut_transfers.cpp %D%/stopping/cut_transfers.h \
    %D%/stopping/own_process.h \
    %D%/stopping/renewed_timeouts.cpp %D%/stopping/renewed_timeouts.h \
    %D%/stopping/system_calls.cpp %D%/stopping/system_calls.h \
    %D%/stopping/tasks.cpp %D%/stopping/tasks.h \
    %D%/stopping/traced_thread.cpp %D%/stopping/traced_thread.h \
    %D%/stopping/tracer.cpp %D%/stopping/tracer.h \
    %D%/stopping/transfers.cpp %D%/stopping/transfers.h \
    %D%/symbol_reader.cpp %D%/symbol_reader.h \
    %D%/system.h
%C%_preload_so_CPPFLAGS = $(AM_CPPFLAGS) -isystem $(VALGRIND_INCLUDEDIR)
# It brings no C++ runtime into the program, yet the program's exceptions pass through it. These
# flags come after the user's, so that a distribution's cannot undo them. Counters that are
# added to as vectors take longer.
NATIVE_FLAGS = -fPIC -fvisibility=hidden -fvisibility-inlines-hidden -fno-plt -fno-lto \
    -fasynchronous-unwind-tables
$(%C%_preload_so_OBJECTS): override CXXFLAGS += $(NATIVE_FLAGS) -fno-exceptions -fno-rtti \
    -fno-threadsafe-statics -U_GLIBCXX_ASSERTIONS -fno-tree-slp-vectorize
%C%_preload_so_LINK = $(CC) -shared -pthread -Wl,-z,defs,-z,now,--as-needed $(LDFLAGS) -o $@
%C%_preload_so_LDADD = -ldl

%C%_symbols_so_SOURCES = $(native_trigger_symbol_sources) $(maps_reading_sources) \
    heapscope/base/memory_libc.cpp heapscope/base/text_buffer.cpp heapscope/base/units.cpp \
    %D%/symbols/compressed_sections.cpp %D%/symbols/compressed_sections.h \
    %D%/symbols/debug_info.cpp %D%/symbols/debug_info.h \
    %D%/symbols/elf_file.cpp %D%/symbols/elf_file.h \
    %D%/symbols/executable.cpp %D%/symbols/executable.h \
    %D%/symbols/file_calls.cpp %D%/symbols/file_calls.h \
    %D%/symbols/isolation.cpp %D%/symbols/isolation.h \
    %D%/symbols/library.cpp \
    %D%/symbols/line_index.cpp %D%/symbols/line_index.h $(dwarf_sources) \
    %D%/symbols/loaded_code.cpp %D%/symbols/loaded_code.h \
    %D%/symbols/memory_calls.cpp %D%/symbols/memory_calls.h \
    %D%/symbols/node.cpp %D%/symbols/node.h \
    %D%/symbols/object_file.cpp %D%/symbols/object_file.h \
    %D%/symbols/range_index.h \
    %D%/symbols/recent_code.cpp %D%/symbols/recent_code.h \
    %D%/symbols/symbol_table.cpp %D%/symbols/symbol_table.h \
    %D%/symbols/unwinder.cpp %D%/symbols/unwinder.h
%C%_symbols_so_CPPFLAGS = $(AM_CPPFLAGS) $(NATIVE_CFLAGS)
$(%C%_symbols_so_OBJECTS): override CXXFLAGS += $(NATIVE_FLAGS)
%C%_symbols_so_LINK = $(CXX) -shared -pthread -Wl,-z,defs,--as-needed $(STATIC_RUNTIME_FLAGS) \
    $(LDFLAGS) -o $@
%C%_symbols_so_LDADD = $(NATIVE_LIBS) -ldl

%C%_load_hook_so_SOURCES = %D%/hooks/load_hook.cpp
%C%_load_hook_so_CPPFLAGS = $(AM_CPPFLAGS)
$(%C%_load_hook_so_OBJECTS): override CXXFLAGS += $(NATIVE_FLAGS) -fno-exceptions
%C%_load_hook_so_LINK = $(CC) -shared -Wl,-z,defs,--as-needed $(LDFLAGS) -o $@

native_files += libheapscope-native.so libheapscope-symbols.so libheapscope-load-hook.so
noinst_DATA += libexec/heapscope/libheapscope-native.so libexec/heapscope/libheapscope-symbols.so \
    libexec/heapscope/libheapscope-load-hook.so

libexec/heapscope/libheapscope-load-hook.so: %D%/load_hook.so
	$(AM_V_GEN)$(MKDIR_P) $(@D) && rm -f $@ && cp $< $@

libexec/heapscope/libheapscope-native.so: %D%/preload.so
	$(AM_V_GEN)$(MKDIR_P) $(@D) && rm -f $@ && cp $< $@

libexec/heapscope/libheapscope-symbols.so: %D%/symbols.so
	$(AM_V_GEN)$(MKDIR_P) $(@D) && rm -f $@ && cp $< $@
endif
