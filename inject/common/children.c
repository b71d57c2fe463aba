// Passes the library on to the programs that this one starts. A child of vfork() may get here, so memory
// comes from the stack, and nothing that the parent would see is changed.
#include "inject/common/next.h"

#include <alloca.h>
#include <spawn.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

// What the search for a program takes of the stack, and the most that is taken of one whose size is unknown.
enum { SEARCH_BYTES = 8 << 10, BLIND_BYTES_MAX = 8 << 10, ROOM_BYTES_MAX = 100 << 10 };

static bool stack_has_room(size_t bytes)
{
    uintptr_t sp = (uintptr_t)__builtin_frame_address(0);
    if (sp < stack_bounds.low || sp >= stack_bounds.high)
        return bytes <= BLIND_BYTES_MAX;
    return bytes <= ROOM_BYTES_MAX && bytes + SEARCH_BYTES <= sp - stack_bounds.low;
}

static bool should_preload(const char *program, bool searches, char *const *environment, size_t bytes)
{
    return library_start() && library_passes_to(program, searches ? preload_search_path(environ) : NULL,
                                                environment, stack_has_room(bytes));
}

// Macros, as the memory must be the caller's.
#define ENVIRONMENT_FOR(program, searches, environment)                                                   \
    (should_preload(program, searches, environment, preload_environment_bytes(environment))               \
         ? preload_environment(library.path, environment, alloca(preload_environment_bytes(environment))) \
         : (environment))

#define COMMAND_FOR(command)                                                                \
    ((command) && should_preload("/bin/sh", false, environ, preload_command_bytes(command)) \
         ? preload_command(library.path, command, alloca(preload_command_bytes(command)))   \
         : (command))

static int execute(const char *program, bool searches, int fd, char *const *arguments, char *const *given)
{
    char *const *environment = ENVIRONMENT_FOR(program, searches, given);
    if (library_is_active() && library.was_sampled && library.pid == RAW(getpid))
        send_mappings();
    uint64_t paused = hooks.before_exec ? hooks.before_exec() : 0;
    int result = fd >= 0    ? NEXT(fexecve)(fd, arguments, environment)
                 : searches ? NEXT(execvpe)(program, arguments, environment)
                            : NEXT(execve)(program, arguments, environment);
    CALL_HOOK(exec_failed, paused);
    return result;
}

EXPORTED int execve(const char *path, char *const arguments[], char *const environment[])
{
    return execute(path, false, -1, arguments, environment);
}

EXPORTED int execv(const char *path, char *const arguments[])
{
    return execute(path, false, -1, arguments, environ);
}

EXPORTED int execvpe(const char *file, char *const arguments[], char *const environment[])
{
    return execute(file, true, -1, arguments, environment);
}

EXPORTED int execvp(const char *file, char *const arguments[])
{
    return execute(file, true, -1, arguments, environ);
}

EXPORTED int fexecve(int fd, char *const arguments[], char *const environment[])
{
    if (fd < 0)
        return NEXT(fexecve)(fd, arguments, environment);
    char path[sizeof "/proc/self/fd/2147483647"];
    raw_put_number(raw_put(path, "/proc/self/fd/"), (unsigned)fd);
    return execute(path, false, fd, arguments, environment);
}

static int execute_list(const char *program, bool searches, bool has_environment, const char *first,
                        va_list rest)
{
    va_list again;
    va_copy(again, rest);
    size_t count = 1;
    for (const char *argument = first; argument; argument = va_arg(again, const char *))
        count++;
    va_end(again);
    char **arguments = alloca(count * sizeof *arguments);
    for (size_t i = 0; i < count; i++)
        arguments[i] = i ? va_arg(rest, char *) : (char *)first;
    return execute(program, searches, -1, arguments, has_environment ? va_arg(rest, char **) : environ);
}

#define WRAP_LIST(name, searches, has_environment)                                  \
    EXPORTED int name(const char *program, const char *first, ...)                  \
    {                                                                               \
        va_list rest;                                                               \
        va_start(rest, first);                                                      \
        int result = execute_list(program, searches, has_environment, first, rest); \
        va_end(rest);                                                               \
        return result;                                                              \
    }
WRAP_LIST(execl, false, false)
WRAP_LIST(execlp, true, false)
WRAP_LIST(execle, false, true)

#define WRAP_SPAWN(name, searches)                                                                       \
    EXPORTED int name(pid_t *pid, const char *program, const posix_spawn_file_actions_t *actions,        \
                      const posix_spawnattr_t *attributes, char *const arguments[], char *const given[]) \
    {                                                                                                    \
        char *const *environment = ENVIRONMENT_FOR(program, searches, given);                            \
        return NEXT(name)(pid, program, actions, attributes, arguments, environment);                    \
    }
WRAP_SPAWN(posix_spawn, false)
WRAP_SPAWN(posix_spawnp, true)

EXPORTED int system(const char *given)
{
    const char *command = COMMAND_FOR(given);
    return NEXT(system)(command);
}

EXPORTED FILE *popen(const char *given, const char *mode)
{
    const char *command = COMMAND_FOR(given);
    return NEXT(popen)(command, mode);
}
