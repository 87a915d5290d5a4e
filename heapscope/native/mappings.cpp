#include "heapscope/native/mappings.h"

#include "heapscope/native/hooks/redirects.h"

namespace heapscope::native {
namespace {

constinit BuiltOnDemand<recorder::Mappings> table;
pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

}  // namespace

// A child that was made behind the back of the fork handlers does not count, so it never waits for
// a lock that another thread of its parent held.
bool follows_mappings() {
    return (is_counting() || !has_finished_starting()) && !holds_lock();
}

bool is_programs_call(Caller caller) {
    return this_thread.context == Context::program && !allocator_at(caller.return_address);
}

recorder::Mapper mapper_of(Caller caller, recorder::MappingKind kind) {
    if (!is_programs_call(caller) || (is_counting() && !the_settings->options.mappings)) {
        return {};
    }
    if (!the_switches.recording) {
        return {recorder::SiteId::unrecorded,
                reinterpret_cast<std::uintptr_t>(caller.return_address) - 1};
    }
    const KeptErrno kept;
    const LeavingProgram nested;
    return {the_stack_walker->mapping_site_of(current_thread(), caller, site_flag_of(kind))};
}

}  // namespace heapscope::native

namespace heapscope::host {

recorder::Mappings& mappings() {
    return *native::table;
}

void lock_mappings() {
    native::before_locking();
    pthread_mutex_lock(&native::mutex);
}

void unlock_mappings() {
    pthread_mutex_unlock(&native::mutex);
    native::after_unlocking();
}

}  // namespace heapscope::host
