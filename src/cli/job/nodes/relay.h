// What runs on a node: it starts one Sonde command there, and passes on what that prints and records.
//
// It hears                                             It says
//   ping                                                 ready, at first; time, its own, to each ping
//   record: a folder to run in, a task, its words        session and records, as the files grow
//   run: any command's words                             output and errors
//   stop: as Ctrl-C                                      status, at last
//
// Words end with NULs, so no shell ever reads them. When its input ends or falls silent, it ends all that it
// started. It leaves no file.
#pragma once

#include "base/common.h"
#include "base/error.h"

// `sonde` is the command that starts Sonde on this node.
int relay_run(char **sonde, uint64_t patience_ns, GError **error);
