// The command lines of mpirun, mpiexec and srun: where in them the ranks' programs stand.
#pragma once

#include "base/common.h"
#include "base/error.h"

// Whether a command runs a launcher, perhaps through such as `env` or `timeout`.
bool launcher_is_in(char **command);

// Such a command, with the words of `wrapper` before each of its programs.
char **launcher_wrap(char **command, char **wrapper, GError **error);

// Its words from its first program on; all of them if it names none.
char **launcher_program(char **command);
