// The tables that can be made of any profile.
#pragma once

#include "tasks/profile/profile.h"

// Every table names a function by these three columns. The arguments say which the text report leaves out.
#define FUNCTION_COLUMNS(function_detail, module_detail)                               \
    { "function", "Function", UNIT_FUNCTION, .key = true, .detail = function_detail }, \
        { "variant",                                                                   \
          "Variant",                                                                   \
          UNIT_TEXT,                                                                   \
          .key = true,                                                                 \
          .detail = module_detail,                                                     \
          .if_room = true,                                                             \
          .meaning = "What tells it from other functions of the same name." },         \
    {                                                                                  \
        "module", "Module", UNIT_PATH, .key = true, .detail = module_detail            \
    }
#define FUNCTION_CELLS(function) \
    cell_text((function)->name), cell_text((function)->variant), cell_text((function)->module)

#define SELF_SHARE_COLUMN                                            \
    {                                                                \
        "self_share", "Self", UNIT_RATIO, METHOD_SAMPLED,            \
            .meaning = "The share of the profile spent here itself." \
    }
#define TOTAL_SHARE_COLUMN                                                                    \
    {                                                                                         \
        "total_share", "Total", UNIT_RATIO, METHOD_SAMPLED,                                   \
            .meaning = "The share of the profile spent here and in what is called from here." \
    }
#define SELF_TIME_COLUMN                                                                             \
    {                                                                                                \
        "self_s", "Time", UNIT_SECONDS, METHOD_SAMPLED, .if_room = true,                             \
                                                        .meaning = "The CPU time spent here itself." \
    }
#define SAMPLES_COLUMN                                                                                       \
    {                                                                                                        \
        "samples", "Samples", UNIT_COUNT, METHOD_SAMPLED, .detail = true,                                    \
                                                          .meaning = "How many samples the figures rest on." \
    }

// Wherever it appears, `chosen` is of Function *, or NULL for all.

// The first event's table is "functions", and another's is "functions.EVENT".
void add_functions_table(const Profile *profile, bool is_first, const GPtrArray *chosen, Report *report);
void add_modules_table(const Profile *profile, Report *report);
void add_threads_table(const Profile *profile, Report *report);
void add_stacks_table(const Profile *profile, Report *report);

// paths.c
void add_paths_table(const Profile *profile, Report *report);
void add_callers_and_callees(const Profile *profile, const GPtrArray *chosen, const char *name,
                             Report *report);

// series.c
bool add_time_tables(const Query *query, const Profile *profile, Report *report, GError **error);

// lines.c. `source_folder` may be NULL.
void add_lines_table(const Profile *profile, const char *source_folder, Report *report);
void add_source_table(const Profile *profile, const GPtrArray *chosen, const char *source_folder,
                      Report *report);

// assembly.c
void add_assembly_table(const Profile *profile, const GPtrArray *chosen, Report *report);

// A line number of 0 is missing.
static inline Cell cell_line(uint32_t line)
{
    return line ? cell_count(line) : cell_missing();
}

static inline bool is_chosen(const GPtrArray *chosen, const Function *function)
{
    return !chosen || g_ptr_array_find((GPtrArray *)chosen, function, NULL);
}
