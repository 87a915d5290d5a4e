#include "heapscope/tool/pages.h"

#include "heapscope/base/text.h"
#include "heapscope/tool/address_map.h"
#include "heapscope/tool/site_finder.h"
#include "heapscope/tool/xtree.h"

namespace heapscope::tool {
namespace {

using recorder::SiteId;

/// Pages that were mapped together. Each counts as a block, so that a part can be unmapped.
struct Run {
    Addr last_byte;
    Addr address;
    SiteId site;
    recorder::Stamp stamp;
};

constinit AddressMap<Run> runs;

recorder::Block pages_between(const Run& run, Addr begin, Addr end) {
    return {run.site, run.stamp, end - begin, 0, (end - begin) / VKI_PAGE_SIZE};
}

/// The start-up mappings are made before there is a thread.
SiteId current_site() {
    const ThreadId thread = VG_(get_running_tid)();
    if (thread != VG_INVALID_THREADID || !the_recorder->is_recording()) {
        return the_site_finder->site_of(thread);
    }
    recorder::StackBuilder nowhere(the_recorder->frames(), *the_options);
    nowhere.add(the_recorder->frames().at(0));
    return the_recorder->site_of(nowhere, 1);
}

void remove_runs(recorder::Accounts& accounts, Addr begin, Addr end) {
    for (Run* found = nullptr;
         (found = runs.at_or_after(begin)) != nullptr && found->address < end;) {
        const Run run = *found;
        runs.erase(found);
        if (run.address < begin) {
            runs.insert({begin - 1, run.address, run.site, run.stamp});
        }
        if (run.last_byte >= end) {
            runs.insert({run.last_byte, end, run.site, run.stamp});
        }
        const recorder::Block gone =
            pages_between(run, std::max(run.address, begin), std::min(run.last_byte + 1, end));
        accounts.remove(gone, false);
        xtree_freed(VG_(get_running_tid)(), gone);
    }
}

void on_startup(Addr address, SizeT bytes, Bool /*read*/, Bool /*write*/, Bool /*execute*/,
                ULong /*debug_info*/) {
    // The main stack is reported from the stack pointer on.
    pages_mapped(VG_PGROUNDDN(address), bytes + address % VKI_PAGE_SIZE);
}

void on_brk_grown(Addr address, SizeT bytes, ThreadId /*thread*/) {
    pages_mapped(address, bytes);
}

void on_moved(Addr from, Addr to, SizeT bytes) {
    pages_unmapped(from, bytes);
    pages_mapped(to, bytes);
}

/// The program's environment is built already, so the entry is blanked out in place.
void remove_preload() {
    HChar* libraries = VG_(getenv)(VG_(LD_PRELOAD_var_name));
    for (std::string_view rest = libraries != nullptr ? libraries : ""; !rest.empty();) {
        const std::string_view library = take_until(rest, ':');
        if (base_name(library).starts_with("vgpreload_heapscope")) {
            std::fill_n(libraries + (library.data() - libraries), library.size(), ' ');
        }
    }
}

}  // namespace

void start_counting_pages() {
    remove_preload();
    VG_(track_new_mem_startup)(on_startup);
    VG_(track_new_mem_brk)(on_brk_grown);
    VG_(track_die_mem_brk)(pages_unmapped);
    VG_(track_copy_mem_remap)(on_moved);
}

// The break moves by bytes: a page counts from when its first byte is inside.
void pages_mapped(Addr address, SizeT bytes) {
    const Addr begin = VG_PGROUNDUP(address);
    const Addr end = VG_PGROUNDUP(address + bytes);
    if (begin == end) {
        return;
    }
    const SiteId site = current_site();
    const Run run{end - 1, begin, site, the_recorder->accounts().stamp_for(site)};
    const recorder::Block block = pages_between(run, begin, end);
    the_recorder->compound_event(false, [&](recorder::Accounts& accounts) {
        remove_runs(accounts, begin, end);
        accounts.add(block);
    });
    runs.insert(run);
    xtree_allocated(block);
}

void pages_unmapped(Addr address, SizeT bytes) {
    const Addr begin = VG_PGROUNDUP(address);
    const Addr end = VG_PGROUNDUP(address + bytes);
    if (const Run* first = runs.at_or_after(begin);
        begin < end && first != nullptr && first->address < end) {
        the_recorder->compound_event(
            true, [&](recorder::Accounts& accounts) { remove_runs(accounts, begin, end); });
    }
}

}  // namespace heapscope::tool
