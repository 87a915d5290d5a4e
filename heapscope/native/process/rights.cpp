// The calls that the profiler's thread would get in the way of. The kernel refuses a process with
// threads a new user or mount namespace, and the C library aborts if a change of user works in one
// thread and not in another, as it does after `capset`. The thread is started again with the new
// rights, and the files that will be needed are opened while the old ones last.
#include <sys/types.h>

#include "heapscope/native/control/service.h"
#include "heapscope/native/counting/stack_walker.h"
#include "heapscope/native/hooks/next.h"
#include "heapscope/native/session_use.h"
#include "heapscope/native/system.h"

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are lists
#define HS_WITHOUT_SERVICE(name, parameters, arguments) \
    HS_REPLACE(int, name, parameters) {                 \
        HS_NEXT(next, #name, int parameters);           \
        open_code_files();                              \
        const ServicePause pause;                       \
        return next.require() arguments;                \
    }
// NOLINTEND(bugprone-macro-parentheses)

namespace heapscope::native {
namespace {

void open_code_files() {
    if (const SessionUse use; is_outside_profiler() && is_counting() && owns_recorder()) {
        const KeptErrno kept;
        const LeavingProgram nested;
        the_stack_walker->open_files();
    }
}

}  // namespace

HS_WITHOUT_SERVICE(unshare, (int flags), (flags))
HS_WITHOUT_SERVICE(setns, (int file, int kind), (file, kind))
HS_WITHOUT_SERVICE(chroot, (const char* path), (path))
HS_WITHOUT_SERVICE(setuid, (uid_t user), (user))
HS_WITHOUT_SERVICE(setgid, (gid_t group), (group))
HS_WITHOUT_SERVICE(seteuid, (uid_t user), (user))
HS_WITHOUT_SERVICE(setegid, (gid_t group), (group))
HS_WITHOUT_SERVICE(setreuid, (uid_t real, uid_t effective), (real, effective))
HS_WITHOUT_SERVICE(setregid, (gid_t real, gid_t effective), (real, effective))
HS_WITHOUT_SERVICE(setresuid, (uid_t real, uid_t effective, uid_t saved), (real, effective, saved))
HS_WITHOUT_SERVICE(setresgid, (gid_t real, gid_t effective, gid_t saved), (real, effective, saved))
HS_WITHOUT_SERVICE(setgroups, (size_t count, const gid_t* groups), (count, groups))
HS_WITHOUT_SERVICE(initgroups, (const char* user, gid_t group), (user, group))

}  // namespace heapscope::native
