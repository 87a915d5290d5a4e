#include "heapscope/tool/pages.h"

#include "heapscope/base/range_map.h"
#include "heapscope/base/text.h"
#include "heapscope/tool/site_finder.h"
#include "heapscope/tool/xtree.h"

namespace heapscope::tool {
namespace {

using recorder::SiteId;

/// Pages that were mapped together. Each counts as a block, so that a part can be unmapped.
struct Run {
    SiteId site;
    recorder::Stamp stamp;
};

constinit BuiltOnDemand<RangeMap<Run>> runs;

recorder::Block block_of(const Run& run, AddressRange pages) {
    return {run.site, run.stamp, pages.size(), 0, pages.size() / VKI_PAGE_SIZE};
}

/// The break moves by bytes: a page counts from when its first byte is inside.
AddressRange pages_at(Addr address, SizeT bytes) {
    return {VG_PGROUNDUP(address), VG_PGROUNDUP(address + bytes)};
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

void remove_runs(recorder::Accounts& accounts, AddressRange pages) {
    runs->erase(pages, [&](const auto& entry, AddressRange cut) {
        const recorder::Block gone = block_of(entry.value, cut);
        accounts.remove(gone, false);
        xtree_freed(VG_(get_running_tid)(), gone);
    });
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

void pages_mapped(Addr address, SizeT bytes) {
    const AddressRange pages = pages_at(address, bytes);
    if (pages.empty()) {
        return;
    }
    const SiteId site = current_site();
    const Run run{site, the_recorder->accounts().stamp_for(site)};
    const recorder::Block block = block_of(run, pages);
    the_recorder->compound_event(false, [&](recorder::Accounts& accounts) {
        remove_runs(accounts, pages);
        accounts.add(block);
    });
    runs->insert(pages, run);
    xtree_allocated(block);
}

void pages_unmapped(Addr address, SizeT bytes) {
    if (const AddressRange pages = pages_at(address, bytes); runs->first_in(pages)) {
        the_recorder->compound_event(
            true, [&](recorder::Accounts& accounts) { remove_runs(accounts, pages); });
    }
}

}  // namespace heapscope::tool
