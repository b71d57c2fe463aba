// Copies the source around hot lines into a recording, each line once.
#pragma once

#include "recording/writer.h"
#include "symbols/debug_info.h"

typedef struct SourceQuoter SourceQuoter;

// `folder` is where the user says that the source is, or NULL.
SourceQuoter *source_quoter_new(Writer *writer, const char *folder);
void source_quoter_free(SourceQuoter *quoter);

// `view` is that of the process whose binary, made at `built_s`, names the file.
void source_quoter_quote(SourceQuoter *quoter, const SourceLevel *level, FileView *view, int64_t built_s);
