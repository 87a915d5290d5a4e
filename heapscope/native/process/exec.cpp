// The functions that start another program. The C library's call each other directly, so each needs
// a wrapper.
#include <alloca.h>
#include <spawn.h>

#include <cstdarg>

#include "heapscope/native/hooks/next.h"
#include "heapscope/native/process/environment.h"
#include "heapscope/native/process/lifetime.h"
#include "heapscope/native/process/unprofiled_children.h"
#include "heapscope/native/session.h"
#include "heapscope/native/session_use.h"
#include "heapscope/native/system.h"

namespace heapscope::native {
namespace {

using Words = char* const*;
using Spawn = int(pid_t*, const char*, const posix_spawn_file_actions_t*, const posix_spawnattr_t*,
                  Words, Words);

HS_NEXT(next_execve, "execve", int(const char*, Words, Words));
HS_NEXT(next_execvpe, "execvpe", int(const char*, Words, Words));
HS_NEXT(next_fexecve, "fexecve", int(int, Words, Words));
HS_NEXT(next_spawn, "posix_spawn", Spawn);
HS_NEXT(next_spawnp, "posix_spawnp", Spawn);

template <typename Start>
int with_profiler(Words environment, Start start) {
    ensure_started();
    const ChildEnvironment child(environment);
    auto** room = static_cast<char**>(alloca((child.room() + 1) * sizeof(char*)));
    return start(child.build({room, child.room()}));
}

template <typename Exec>
int replace_program(Words environment, Exec exec) {
    return with_profiler(environment, [&](Words complete) {
        // After `vfork`, a `SessionUse` would stay counted in the parent's memory if `exec`
        // succeeded.
        const bool is_own = owns_recorder();
        const SessionUse use(is_own);
        const bool finished = is_own && finish_files(format::EndReason::exec);
        const int result = exec(complete);
        if (finished) {
            resume_files();
        }
        return result;
    });
}

int exec_path(const char* path, Words arguments, Words environment) {
    ensure_started();
    // A search of PATH tries many names that do not exist.
    if (!host::file_status(path)) {
        return next_execve.get()(path, arguments, environment);
    }
    check_before_execve(path);
    return replace_program(
        environment, [&](Words complete) { return next_execve.get()(path, arguments, complete); });
}

int exec_name(const char* name, Words arguments, Words environment) {
    check_before_execvp(name);
    return replace_program(
        environment, [&](Words complete) { return next_execvpe.get()(name, arguments, complete); });
}

enum class Ending : std::uint8_t { null, null_and_environment };

int exec_list(decltype(exec_path) exec, const char* program, const char* first, va_list rest,
              Ending ending) {
    va_list counting;
    va_copy(counting, rest);
    std::size_t count = 0;
    for (const char* word = first; word != nullptr; word = va_arg(counting, const char*)) {
        ++count;
    }
    va_end(counting);
    auto** arguments = static_cast<char**>(alloca((count + 1) * sizeof(char*)));
    arguments[0] = const_cast<char*>(first);
    for (std::size_t at = 1; at <= count; ++at) {
        arguments[at] = va_arg(rest, char*);
    }
    return exec(program, arguments, ending == Ending::null ? environ : va_arg(rest, Words));
}

}  // namespace

HS_REPLACE(int, execve, (const char* path, Words arguments, Words environment)) {
    return exec_path(path, arguments, environment);
}

HS_REPLACE(int, execv, (const char* path, Words arguments)) {
    return exec_path(path, arguments, environ);
}

HS_REPLACE(int, execvpe, (const char* name, Words arguments, Words environment)) {
    return exec_name(name, arguments, environment);
}

HS_REPLACE(int, execvp, (const char* name, Words arguments)) {
    return exec_name(name, arguments, environ);
}

HS_REPLACE(int, fexecve, (int file, Words arguments, Words environment)) {
    check_before_execveat(file, "");
    return replace_program(
        environment, [&](Words complete) { return next_fexecve.get()(file, arguments, complete); });
}

HS_REPLACE(int, execveat,
           (int folder, const char* path, Words arguments, Words environment, int flags)) {
    check_before_execveat(folder, path);
    return replace_program(environment, [&](Words complete) {
        return static_cast<int>(syscall(SYS_execveat, folder, path, arguments, complete, flags));
    });
}

#define HS_EXEC_LIST(name, exec, ending)                                   \
    HS_REPLACE(int, name, (const char* program, const char* first, ...)) { \
        va_list rest;                                                      \
        va_start(rest, first);                                             \
        const int result = exec_list(exec, program, first, rest, ending);  \
        va_end(rest);                                                      \
        return result;                                                     \
    }

HS_EXEC_LIST(execl, exec_path, Ending::null)
HS_EXEC_LIST(execlp, exec_name, Ending::null)
HS_EXEC_LIST(execle, exec_path, Ending::null_and_environment)

#define HS_SPAWN(name, next, check)                                                          \
    HS_REPLACE(int, name,                                                                    \
               (pid_t * pid, const char* program, const posix_spawn_file_actions_t* actions, \
                const posix_spawnattr_t* attributes, Words arguments, Words environment)) {  \
        check(program);                                                                      \
        return with_profiler(environment, [&](Words complete) {                              \
            return (next).get()(pid, program, actions, attributes, arguments, complete);     \
        });                                                                                  \
    }

HS_SPAWN(posix_spawn, next_spawn, check_before_execve)
HS_SPAWN(posix_spawnp, next_spawnp, check_before_execvp)

}  // namespace heapscope::native
