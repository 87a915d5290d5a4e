#include "heapscope/tool/no_allocations.h"

#include "heapscope/recorder/advice.h"
#include "heapscope/recorder/proc_file.h"
#include "heapscope/tool/allocator.h"
#include "heapscope/tool/session.h"

namespace heapscope::tool {
namespace {

/// Whether blocks are to be counted, and there has been none.
bool awaits_allocations() {
    return the_recorder->is_active() && the_options->heap && !the_options->pages_as_heap &&
           !has_seen_allocations();
}

/// The tool intercepts through a library, which only a dynamically linked program loads.
bool has_loaded_replacements() {
    const TextBuffer mappings = recorder::read_proc_file(host::process_id(), "maps");
    return mappings.view().find("/vgpreload_heapscope") != std::string_view::npos;
}

bool is_wanted() {
    return the_recorder->identity().origin == recorder::Origin::root ||
           recorder::is_wanted_child(*the_options, VG_(args_the_exename));
}

template <typename... Parts>
void warn(std::string_view code, const Parts&... where) {
    the_recorder->warn(code, TextBuffer::of("no allocation was intercepted in ", where...,
                                            " If it has an allocator of its own, pass "
                                            "--pages-as-heap=yes, or mark its blocks with "
                                            "VALGRIND_MALLOCLIKE_BLOCK.")
                                 .view());
}

}  // namespace

bool warn_if_static() {
    if (!awaits_allocations() || !is_wanted() || has_loaded_replacements()) {
        return false;
    }
    warn("uncounted-static", OneLine{VG_(args_the_exename)},
         ". If it is statically linked, link it dynamically.");
    return true;
}

void explain_if_no_allocations(bool has_children) {
    if (warn_if_static() || !awaits_allocations() || !recorder::should_explain(*the_recorder)) {
        return;
    }
    if (has_children) {
        // A process that only starts others needs no heap, so nothing is known to be missing.
        warn("has-children", "process ", the_recorder->identity().pid,
             ", but its children may have made some.");
    } else {
        warn("no-allocations", "the program.");
    }
}

}  // namespace heapscope::tool
