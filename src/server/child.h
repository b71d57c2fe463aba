// Sonde as the server's child. All that records, or reads a recording, runs in one: the server then does
// just what the command line does, and no file can crash it or leave it holding memory.
#pragma once

#include "base/common.h"
#include "server/status.h"

// In each, `words` are of char *, and follow the program's name.

// Runs it to its end, with `input` (or -1) as its standard input. Gives a file in memory that holds its
// standard output, or -1 with its own last words.
int child_run(const GPtrArray *words, int input, GError **error);

// Starts it in a session of its own, so that it outlives the server. It writes to the file `log`, and holds a
// lock on that for as long as it lives. `directory` may be NULL.
bool child_detach(const GPtrArray *words, const char *directory, const char *log, GError **error);

// The child that was started with this log, by whichever server, if it still runs; or else 0.
pid_t child_of_log(const char *log);

// The end of a log as valid UTF-8; NULL if it cannot be read.
char *child_log_tail(int log);
// The last that Sonde said in that text, without its name; NULL if it said nothing.
char *child_last_words(const char *text);

// A workload may print without end. This gives the disk back all but the end of a log.
void child_log_trim(const char *log);

// A list for these, which starts with the given words. They end with NULL.
GPtrArray *words_new(const char *first, ...) G_GNUC_NULL_TERMINATED;
