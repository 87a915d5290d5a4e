// --xtree-memory: feeds the core's execution tree.
#pragma once

#include "heapscope/recorder/accounts/accounts.h"
#include "heapscope/tool/valgrind.h"

namespace heapscope::tool {

void start_xtree();
/// If `file_name` is null, it writes to `--xtree-memory-file` at the end of the process, and
/// otherwise to the core's default file.
void write_xtree(const char* file_name, bool at_end);

void add_to_full_xtree(const recorder::Block& block);
void remove_from_full_xtree(ThreadId thread, const recorder::Block& block);

inline bool is_in_full_xtree(const recorder::Block& block) {
    return VG_(clo_xtree_memory) == Vg_XTMemory_Full && recorder::is_recorded(block.site);
}

inline void xtree_allocated(const recorder::Block& block) {
    if (is_in_full_xtree(block)) [[unlikely]] {
        add_to_full_xtree(block);
    }
}

inline void xtree_freed(ThreadId thread, const recorder::Block& block) {
    if (is_in_full_xtree(block)) [[unlikely]] {
        remove_from_full_xtree(thread, block);
    }
}

}  // namespace heapscope::tool
