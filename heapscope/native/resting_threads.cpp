#include "heapscope/native/resting_threads.h"

#include <sys/prctl.h>

#include "heapscope/native/host_process.h"
#include "heapscope/native/service.h"
#include "heapscope/native/system.h"

namespace heapscope::native {

inspect::RestingThreads ProgramThreads::bring_to_rest() {
    const long self = system_call(SYS_gettid);
    const long service = service_thread_id();
    const std::optional<ThreadCensus> census = count_threads();
    if (self == service || !census || census->running > (service != 0 ? 2 : 1)) {
        return {.problem = "its other threads cannot be stopped"};
    }
    inspect::RestingThreads resting;
    inspect::RestingThread& thread = resting.threads.push_back(
        {.system_id = static_cast<std::uint64_t>(self),
         .thread_pointer = reinterpret_cast<std::uintptr_t>(__builtin_thread_pointer()),
         .registers = own_,
         .is_inspecting = true});
    system_call(SYS_prctl, PR_GET_NAME, thread.name.data());
    return resting;
}

std::string_view ProgramThreads::let_go() {
    return {};
}

}  // namespace heapscope::native
