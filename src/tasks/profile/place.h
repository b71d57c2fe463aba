// A place in the code, as findings name it.
#pragma once

#include "base/text.h"
#include "report/report.h"
#include "tasks/profile/functions.h"

// As in "multiply at matrix.c:41", or only the function. The text is the report's.
static inline const char *place_describe(const char *function, const char *file, uint32_t line,
                                         Report *report)
{
    return file && line ? report_printf(report, "%s at %s:%u", function, text_basename(file), line)
                        : report_intern(report, function);
}

static inline const char *level_describe(const Recording *recording, Level level, Report *report)
{
    return place_describe(level.function->name, recording_text(recording, level.file), level.line, report);
}

// The innermost level that its user can change: code inlined from a system's header stands for its caller's
// line.
static inline Level level_to_change(const Recording *recording, Levels levels)
{
    for (guint i = levels.count; --i > 0;) {
        const char *file = recording_text(recording, levels.levels[i].file);
        if (!file || !(strstr(file, "/include/c++/") || g_str_has_prefix(file, "/usr/include/") ||
                       g_str_has_prefix(file, "/usr/lib/") || g_str_has_prefix(file, "/rustc/")))
            return levels.levels[i];
    }
    return levels.levels[0];
}
