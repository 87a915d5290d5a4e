#include "heapscope/native/counting/mappings.h"

#include "heapscope/inspect/arena_heaps.h"
#include "heapscope/inspect/maps_line.h"
#include "heapscope/inspect/regions.h"
#include "heapscope/native/hooks/redirects.h"
#include "heapscope/native/hooks/thread_calls.h"
#include "heapscope/native/leaf_lock.h"
#include "heapscope/native/process/thread_stacks.h"

namespace heapscope::native {
namespace {

constinit BuiltOnDemand<recorder::Mappings> table;
constinit LeafLock mutex;

bool is_private_anonymous(const inspect::MapsLine& line) {
    return line.has('p') &&
           (line.name.empty() || line.name == "[heap]" || line.name.starts_with("[anon:"));
}

/// Whether `reserved` is the inaccessible rest of a glibc arena's heap. glibc commits that memory
/// by calls that the wrappers do not see.
bool is_end_of_arena_heap(AddressRange before, AddressRange reserved) {
    return before.end == reserved.begin && reserved.end % inspect::arena_heap_bytes == 0 &&
           before.contains(reserved.end - inspect::arena_heap_bytes);
}

/// The calling thread was started for the attach, and is not the program's.
void note_preexisting_stacks(std::span<const inspect::MapsLine> maps) {
    const std::optional<Vector<ThreadStack>> stacks = list_thread_stacks();
    if (!stacks) {
        the_recorder().warn("earlier-threads",
                            "the C library does not tell which threads began before the attach, so "
                            "their stacks are in no figure.");
        return;
    }
    for (const ThreadStack& stack : *stacks) {
        if (stack.id == pthread_self()) {
            continue;
        }
        // The guard is a mapping of its own.
        const inspect::MapsLine* lowest = item_at(maps, stack.range.begin);
        const bool has_guard = lowest != nullptr && !lowest->has('r');
        note_preexisting_thread(
            stack.id, {has_guard ? lowest->range.end : stack.range.begin, stack.range.end});
    }
}

}  // namespace

// A child that bypassed the fork handlers is not counting, so it never waits for a lock that
// another thread of its parent held.
bool follows_mappings() {
    return (is_counting() || !has_finished_starting()) && this_thread.held_leaf_locks == 0;
}

void forget_mappings() {
    const recorder::LockedMappings locked;
    std::destroy_at(&*table);
    std::construct_at(&*table);
}

bool is_programs_call(Caller caller) {
    return this_thread.context == Context::program && !allocator_at(caller.return_address);
}

recorder::Mapper mapper_of(Caller caller, recorder::MappingKind kind) {
    if (!is_programs_call(caller) || (is_counting() && !the_settings->options.mappings)) {
        return {};
    }
    const KeptErrno kept;
    const LeavingProgram nested;
    if (!the_switches.recording || holds_lock() || the_stack_walker->is_held_up()) {
        return {recorder::SiteId::unrecorded,
                reinterpret_cast<std::uintptr_t>(caller.return_address) - 1};
    }
    return {the_stack_walker->mapping_site_of(current_thread(), caller, site_flag_of(kind))};
}

void note_preexisting_mappings() {
    if (!the_settings->options.mappings) {
        return;
    }
    TextBuffer text;
    const Vector<inspect::MapsLine> maps = inspect::read_maps(text);
    note_preexisting_stacks(maps);
    const recorder::LockedMappings mappings;
    for (AddressRange before; const inspect::MapsLine& line : maps) {
        const bool is_accessible = line.has('r') || line.has('w');
        if (is_private_anonymous(line) &&
            (is_accessible || !is_end_of_arena_heap(before, line.range))) {
            mappings->add_preexisting(line.range, recorder::MappingKind::unclaimed, is_accessible);
        }
        before = line.range;
    }
}

void claim_preexisting(Caller caller, AddressRange range) {
    if (follows_mappings() && host::mappings().has_preexisting() && is_programs_call(caller)) {
        recorder::LockedMappings()->claim(range);
    }
}

}  // namespace heapscope::native

namespace heapscope::host {

recorder::Mappings& mappings() {
    return *native::table;
}

void lock_mappings() {
    native::mutex.lock();
}

void unlock_mappings() {
    native::mutex.unlock();
}

}  // namespace heapscope::host
