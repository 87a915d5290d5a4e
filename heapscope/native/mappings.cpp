#include "heapscope/native/mappings.h"

#include "heapscope/native/hooks/redirects.h"
#include "heapscope/native/leaf_lock.h"

namespace heapscope::native {
namespace {

constinit BuiltOnDemand<recorder::Mappings> table;
constinit LeafLock mutex;

}  // namespace

// A child that was made behind the back of the fork handlers does not count, so it never waits for
// a lock that another thread of its parent held.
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
