heap_sources = \
    %D%/heap/heap.cpp %D%/heap/heap.h \
    %D%/heap/page_heap.cpp %D%/heap/page_heap.h \
    %D%/heap/span.h \
    %D%/heap/system_pages.h \
    %D%/heap/usage.h \
    %D%/heap/zeros.h

freestanding_tests += $(heap_sources) tests/unit/heap_test.cpp

tool_sources += \
    %D%/address_map.h \
    %D%/allocator.cpp %D%/allocator.h \
    %D%/avx512.cpp %D%/avx512.h \
    %D%/calloc_overflow.cpp %D%/calloc_overflow.h \
    %D%/client_memory.h \
    %D%/command_line.cpp %D%/command_line.h \
    %D%/core.h \
    %D%/core_speedups.cpp \
    %D%/custom_blocks.cpp %D%/custom_blocks.h \
    %D%/debug_info/core_hooks.cpp \
    %D%/debug_info/core_queries.cpp \
    %D%/debug_info/deferred_dwarf.cpp %D%/debug_info/deferred_dwarf.h \
    %D%/debug_info/dwarf_file.cpp %D%/debug_info/dwarf_file.h \
    %D%/debug_info/elf_file.cpp %D%/debug_info/elf_file.h \
    %D%/debug_info/entries.cpp %D%/debug_info/entries.h \
    %D%/debug_info/file_identity.h \
    %D%/debug_info/forms.cpp %D%/debug_info/forms.h \
    %D%/debug_info/gaps.cpp %D%/debug_info/gaps.h \
    %D%/debug_info/inlined_calls.cpp %D%/debug_info/inlined_calls.h \
    %D%/debug_info/intervals.h \
    %D%/debug_info/line_table.cpp %D%/debug_info/line_table.h \
    %D%/debug_info/loading.cpp %D%/debug_info/loading.h \
    %D%/debug_info/location_lists.cpp %D%/debug_info/location_lists.h \
    %D%/debug_info/node.cpp %D%/debug_info/node.h \
    %D%/debug_info/objects.cpp %D%/debug_info/objects.h \
    %D%/debug_info/program_scopes.cpp %D%/debug_info/program_scopes.h \
    %D%/debug_info/ranges.cpp %D%/debug_info/ranges.h \
    %D%/debug_info/reader.cpp %D%/debug_info/reader.h \
    %D%/debug_info/section.h $(dwarf_sources) \
    %D%/debug_info/section_copies.cpp %D%/debug_info/section_copies.h \
    %D%/debug_info/section_copy.cpp %D%/debug_info/section_copy.h \
    %D%/debug_info/source_map.cpp %D%/debug_info/source_map.h \
    %D%/debug_info/split_file.h \
    %D%/descriptors.cpp %D%/descriptors.h \
    %D%/direct_call.cpp %D%/direct_call.h \
    %D%/exec.cpp %D%/exec.h \
    %D%/frame_rules.cpp %D%/frame_rules.h \
    %D%/guest.h \
    %D%/host_files.cpp %D%/host_memory.cpp %D%/host_process.cpp %D%/host_symbols.cpp \
    %D%/inspection.cpp %D%/inspection.h \
    %D%/lifetime.cpp %D%/lifetime.h \
    %D%/main.cpp \
    %D%/mappings.cpp %D%/mappings.h \
    %D%/monitor.cpp %D%/monitor.h \
    %D%/new_failure.cpp %D%/new_failure.h \
    %D%/no_allocations.cpp %D%/no_allocations.h \
    %D%/owners.cpp %D%/owners.h \
    %D%/pages.cpp %D%/pages.h \
    %D%/pools.cpp %D%/pools.h \
    %D%/preload_requests.h \
    %D%/program_objects.h \
    %D%/requests.cpp %D%/requests.h \
    %D%/resting_threads.cpp %D%/resting_threads.h \
    %D%/runtime.cpp \
    %D%/runtime_clean_up.cpp %D%/runtime_clean_up.h \
    %D%/segments.h \
    %D%/session.h \
    %D%/site_finder.cpp %D%/site_finder.h \
    %D%/stack_limits.cpp \
    %D%/symbols.cpp %D%/symbols.h \
    %D%/system_calls.cpp %D%/system_calls.h \
    %D%/system_pages.cpp \
    %D%/triggers.cpp %D%/triggers.h \
    %D%/unseen_allocators.cpp %D%/unseen_allocators.h \
    %D%/valgrind.h \
    %D%/version_check.cpp %D%/version_check.h \
    %D%/xtree.cpp %D%/xtree.h

# The tool has no C library, no thread-local storage and a fixed address. These flags come after
# the user's, so that a distribution's hardening flags cannot undo them.
TOOL_FLAGS = -fno-exceptions -fno-rtti -fno-threadsafe-statics -fno-strict-aliasing \
    -fno-stack-protector -fno-pie -fno-lto -U_FORTIFY_SOURCE -U_GLIBCXX_ASSERTIONS
# Vector loads of counters that were just stored one by one stall the allocation path.
TOOL_FLAGS += -fno-tree-vectorize -fno-tree-slp-vectorize
$(%C%_tool_OBJECTS): override CXXFLAGS += $(TOOL_FLAGS)

noinst_PROGRAMS += %D%/tool %D%/preload.so
%C%_tool_SOURCES = $(tool_sources) $(heap_sources) $(freestanding_sources) $(recorder_sources) \
    $(inspect_sources)
%C%_tool_SHORTNAME = tool
%C%_tool_CPPFLAGS = $(AM_CPPFLAGS) $(VALGRIND_CPPFLAGS)
%C%_tool_LINK = $(CXX) -static -nodefaultlibs -nostartfiles -u _start \
    $(VALGRIND_LOAD_FLAG) -Wl,--build-id=none -o $@ \
    -Wl,--wrap=vgPlain_memcpy,--wrap=vgPlain_memmove,--wrap=vgPlain_memset,--wrap=vgPlain_string_match
# Sends the core's reading of debug information to debug_info/core_hooks.cpp.
%C%_tool_LINK += -Wl,--wrap=vgModuleLocal_read_elf_debug_info,--wrap=vgModuleLocal_read_elf_debug \
    -Wl,--wrap=vgModuleLocal_img_strcmp_c,--wrap=vgModuleLocal_img_from_local_file \
    -Wl,--wrap=vgModuleLocal_read_debuginfo_dwarf3,--wrap=vgModuleLocal_new_dwarf3_reader
# Sends its questions about lines to debug_info/core_queries.cpp.
%C%_tool_LINK += -Wl,--wrap=vgPlain_new_IIPC,--wrap=vgPlain_next_IIPC,--wrap=vgPlain_delete_IIPC \
    -Wl,--wrap=vgPlain_describe_IP,--wrap=vgPlain_get_filename_linenum \
    -Wl,--wrap=vgPlain_get_filename,--wrap=vgPlain_get_linenum \
    -Wl,--wrap=vgPlain_get_fnname_no_cxx_demangle
# Lets host_memory.cpp see what the core gives back.
%C%_tool_LINK += -Wl,--wrap=vgPlain_am_munmap_valgrind
# Lets stack_limits.cpp widen what the core may unwind.
%C%_tool_LINK += -Wl,--wrap=vgPlain_stack_limits
%C%_tool_LDADD = $(VALGRIND_LIBS) -lgcc $(VALGRIND_LIBS)
%C%_tool_DEPENDENCIES = $(VALGRIND_LIBS)

%C%_preload_so_SOURCES = %D%/preload/allocators.cpp %D%/preload/mimalloc.cpp \
    %D%/preload/new_failure.cpp %D%/preload/replacements.h %D%/preload/tbb.cpp
%C%_preload_so_SHORTNAME = preload
%C%_preload_so_CPPFLAGS = $(AM_CPPFLAGS) $(VALGRIND_CPPFLAGS)
# A C program has no C++ runtime, yet a C++ program's exceptions pass through the preload.
%C%_preload_so_CXXFLAGS = $(AM_CXXFLAGS) -fPIC -fno-exceptions -fasynchronous-unwind-tables
%C%_preload_so_LINK = $(CXX) -shared -nodefaultlibs -Wl,-z,interpose,-z,initfirst \
    -Wl,--whole-archive $(VALGRIND_PRELOAD_ARCHIVE) -Wl,--no-whole-archive -o $@
%C%_preload_so_DEPENDENCIES = $(VALGRIND_PRELOAD_ARCHIVE)

# A complete VALGRIND_LIB in the build folder. Its files are stripped, as Valgrind would otherwise
# spend time and memory on their symbols at each start.
tool_file = libexec/heapscope/heapscope-$(VALGRIND_PLATFORM)
preload_file = libexec/heapscope/vgpreload_heapscope-$(VALGRIND_PLATFORM).so
noinst_DATA = $(tool_file) $(preload_file)
CLEANFILES += libexec/heapscope/*

$(tool_file): %D%/tool
	$(AM_V_GEN)$(MKDIR_P) $(@D) && for file in $(VALGRIND_TOOLDIR)/*; do \
	    case $$file in *heapscope-*) ;; *) test -e $(@D)/$${file##*/} || ln -sf $$file $(@D);; esac; \
	done && rm -f $@ && $(STRIP) -o $@ $<

$(preload_file): %D%/preload.so
	$(AM_V_GEN)$(MKDIR_P) $(@D) && rm -f $@ && $(STRIP) -o $@ $<
