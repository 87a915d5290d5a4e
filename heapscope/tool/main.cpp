// Where Valgrind enters the tool.
#include "heapscope/recorder/messages.h"
#include "heapscope/tool/allocator.h"
#include "heapscope/tool/avx512.h"
#include "heapscope/tool/calloc_overflow.h"
#include "heapscope/tool/command_line.h"
#include "heapscope/tool/core.h"
#include "heapscope/tool/debug_info/loading.h"
#include "heapscope/tool/descriptors.h"
#include "heapscope/tool/direct_call.h"
#include "heapscope/tool/inspection.h"
#include "heapscope/tool/ir/instruction_count.h"
#include "heapscope/tool/ir/optimize.h"
#include "heapscope/tool/lifetime.h"
#include "heapscope/tool/mappings.h"
#include "heapscope/tool/pages.h"
#include "heapscope/tool/requests.h"
#include "heapscope/tool/site_finder.h"
#include "heapscope/tool/triggers.h"
#include "heapscope/tool/unseen_allocators.h"
#include "heapscope/tool/version_check.h"
#include "heapscope/tool/xtree.h"

namespace heapscope::tool {
namespace {

constinit Immortal<recorder::Program> program;

void on_mapped(Addr address, SizeT bytes, Bool /*read*/, Bool /*write*/, Bool /*execute*/,
               ULong debug_info) {
    if (debug_info != 0) {
        debug_info::load_new_objects();
    }
    the_site_finder->memory_replaced(address, bytes);
    if (the_options->pages_as_heap) {
        pages_mapped(address, bytes);
    }
}

void on_unmapped(Addr address, SizeT bytes) {
    if (the_options->pages_as_heap) {
        pages_unmapped(address, bytes);
    }
    the_site_finder->memory_replaced(address, bytes);
}

void on_stack_grown(Addr /*address*/, SizeT bytes) {
    the_recorder->stacks_resized(static_cast<std::int64_t>(bytes));
}

void on_stack_shrunk(Addr /*address*/, SizeT bytes) {
    the_recorder->stacks_resized(-static_cast<std::int64_t>(bytes));
}

void on_signal_frame(Addr address, SizeT bytes, ThreadId /*thread*/) {
    on_stack_grown(address, bytes);
}

void open_recorder() {
    recorder::Recorder& recorder =
        the_recorder.create(*the_options, program.create(describe_program()));
    if (TextBuffer cause; !recorder.open(cause)) {
        if (recorder.identity().origin == recorder::Origin::root) {
            refuse(cause.view());
        }
        recorder::print_message((cause << ". This process is not recorded.").view());
    }
}

void start() {
    refuse_other_valgrind();
    settle_options();
    reserve_descriptors();
    the_mappings.create();
    open_recorder();
    the_site_finder.create();
    start_allocator();
    start_watching_allocators();
    debug_info::start_loading();
    start_xtree();
    start_triggers();
    start_following_process();
    start_following_mappings();
    prepare_inspections();
    VG_(track_new_mem_mmap)(on_mapped);
    VG_(track_die_mem_munmap)(on_unmapped);
    if (the_options->pages_as_heap) {
        start_counting_pages();
    }
    if (the_options->stacks) {
        VG_(track_new_mem_stack)(on_stack_grown);
        VG_(track_die_mem_stack)(on_stack_shrunk);
        VG_(track_new_mem_stack_signal)(on_signal_frame);
        VG_(track_die_mem_stack_signal)(on_stack_shrunk);
    }
    if (the_options->optimize_code) {
        tune_translation();
    }
    detach_core_environment();
}

IRSB* instrument(VgCallbackClosure* closure, IRSB* block, const VexGuestLayout* layout,
                 const VexGuestExtents* extents, const VexArchInfo* /*host*/, IRType /*guest_word*/,
                 IRType /*host_word*/) {
    if (the_options->optimize_code) {
        block = optimize_block(block);
    }
    block = add_triggers(block);
    block = catch_calloc_overflow(block, *closure);
    watch_for_avx512(block);
    watch_for_unseen_allocator(*extents);
    if (the_options->fast_paths) {
        add_direct_call(block);
    }
    if (the_options->time_unit == protocol::TimeUnit::instructions) {
        block = count_instructions(block, *layout);
    }
    return block;
}

void declare_tool() {
    VG_(details_name)("heapscope");
    VG_(details_version)(PACKAGE_VERSION);
    VG_(details_description)("a heap profiler");
    VG_(details_copyright_author)("Copyright (C) the heapscope developers, and GNU GPL'd.");
    VG_(details_bug_reports_to)("the heapscope maintainers");
    VG_(details_avg_translation_sizeB)(330);
    VG_(basic_tool_funcs)(start, instrument, on_process_end);
    VG_(needs_libc_freeres)();
    VG_(needs_cxx_freeres)();
    VG_(needs_client_requests)(handle_client_request);
    declare_options();
    declare_allocator();
    declare_lifetime_hooks();
}

}  // namespace
}  // namespace heapscope::tool

extern "C" {
VG_DETERMINE_INTERFACE_VERSION(heapscope::tool::declare_tool)
}
