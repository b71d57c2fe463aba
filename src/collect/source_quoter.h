// Copies the source around one binary's hot lines into a recording, each line once.
//
// Binaries share nothing: another's process may have other rights, and other files at the same paths.
#pragma once

#include "base/source_tree.h"
#include "recording/writer.h"
#include "symbols/debug_info.h"

typedef struct SourceQuoter SourceQuoter;

// What the pointers lead to must outlive the quoter.
typedef struct {
    Writer *writer;
    SourceTree *tree; // where the user says that the source is, or NULL
    FileView *view;   // that of the binary's process, or NULL
    Id module;
    int64_t built_s;
} QuoterSetup;

SourceQuoter *source_quoter_new(QuoterSetup setup);
void source_quoter_free(SourceQuoter *quoter);

void source_quoter_quote(SourceQuoter *quoter, const SourceLevel *level);
