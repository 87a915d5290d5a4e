#include "heapscope/tool/runtime_clean_up.h"

#include <array>

#include "heapscope/tool/core.h"
#include "heapscope/tool/session.h"

namespace heapscope::tool {
namespace {

bool is_wanted = false;

bool is_only_thread(ThreadId thread) {
    ThreadId other = 0;
    Addr lowest = 0;
    Addr highest = 0;
    VG_(thread_stack_reset_iter)(&other);
    while (VG_(thread_stack_next)(&other, &lowest, &highest) != 0) {
        if (other != thread) {
            return false;
        }
    }
    return true;
}

bool comes_from_exit(ThreadId thread) {
    std::array<Addr, 4> callers{};
    const UInt count =
        VG_(get_StackTrace)(thread, callers.data(), callers.size(), nullptr, nullptr, 0);
    return std::any_of(callers.begin(), callers.begin() + count, [](Addr caller) {
        const HChar* name = "";
        VG_(get_fnname)(VG_(current_DiEpoch)(), caller, &name);
        return std::string_view(name) == "exit";
    });
}

}  // namespace

void hold_back_clean_up() {
    is_wanted = std::exchange(VG_(clo_run_libc_freeres), False) != 0;
}

void allow_clean_up_if_safe(ThreadId thread) {
    if (is_wanted && the_recorder->identity().origin != recorder::Origin::fork &&
        is_only_thread(thread) && comes_from_exit(thread)) {
        VG_(clo_run_libc_freeres) = True;
    }
}

}  // namespace heapscope::tool
