// The text of source lines: from the recording, or from a folder that the user names for the report.
#pragma once

#include "tasks/profile/functions.h"

typedef struct SourceText SourceText;

// `folder` may be NULL.
SourceText *source_text_new(const Recording *recording, const char *folder);
void source_text_free(SourceText *source);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SourceText, source_text_free)

// With spaces for tabs, and valid until the next call; NULL if it is not to be had.
const char *source_text_line(SourceText *source, Level level);
