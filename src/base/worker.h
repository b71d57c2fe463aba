// One thread that does the jobs pushed to it, in order.
#pragma once

#include <glib.h>

// Like an allocation, it ends the program if it fails.
static inline GThreadPool *worker_new(GFunc do_job, void *context)
{
    GError *error = NULL;
    GThreadPool *worker = g_thread_pool_new(do_job, context, 1, TRUE, &error);
    if (error)
        g_error("%s", error->message);
    return worker;
}
