#include "heapscope/tool/runtime_clean_up.h"

#include "heapscope/tool/core.h"

namespace heapscope::tool {
namespace {

bool is_wanted = false;
int threads = 0;

void count_threads(int change) {
    threads += change;
    VG_(clo_run_libc_freeres) = is_wanted && threads <= 1 ? True : False;
}

}  // namespace

void start_guarding_clean_up() {
    is_wanted = VG_(clo_run_libc_freeres) != 0;
    VG_(track_pre_thread_ll_create)
    ([](ThreadId /*parent*/, ThreadId /*child*/) { count_threads(1); });
}

void note_thread_exit() {
    count_threads(-1);
}

void forgo_clean_up() {
    is_wanted = false;
    count_threads(0);
}

}  // namespace heapscope::tool
