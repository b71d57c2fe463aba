// Gets a library into a new program through its environment, and leaves no trace of that there.
// Sonde does it for the workload, and the library for what the workload starts. All is async-signal-safe.
#pragma once

#include "inject/raw.h"

// Several libraries may be loaded together: where one path is asked for, up to four may be joined by colons.
enum { PRELOAD_PATH_BYTES = 4 * 32 };

typedef enum {
    PRELOAD_POSSIBLE,
    PRELOAD_NO_PROGRAM, // starting it will fail
    PRELOAD_STATIC,
    PRELOAD_PRIVILEGED,
    PRELOAD_FOREIGN, // it is for another CPU or C library, or cannot be read
    PRELOAD_OUT_OF_REACH,
    PRELOAD_SANDBOXED,
    PRELOAD_VERDICT_COUNT,
} PreloadVerdict;

// Whether `loader`, for which the library was built, will run the program and heed LD_PRELOAD. A bare name
// is looked for in the folders of `search_path`, unless that is NULL.
PreloadVerdict preload_judge(const char *program, const char *search_path, FileId loader);
// The folders in which execvp() looks.
const char *preload_search_path(char *const *environment);

// Builds in `room` a copy of the environment that loads `library`.
size_t preload_environment_bytes(char *const *environment);
char **preload_environment(const char *library, char *const *environment, void *room);

// The same for a command of system() or popen().
size_t preload_command_bytes(const char *command);
char *preload_command(const char *library, const char *command, char *room);

// Whether one of the two above has made this environment, for another Sonde than that of `library`.
bool preload_is_anothers(char *const *environment, const char *library);
// Undoes one library's share of their work in place. False if there is none to undo.
bool preload_remove(char **environment, const char *library);
