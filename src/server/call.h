// A request to the API, as the functions that answer one see it. docs/serve.md describes each.
#pragma once

#include "server/answers.h"
#include "server/describe.h"
#include "server/guard.h"
#include "server/runner.h"

typedef struct {
    char *shelf;
    Limits limits;
    char **nodes; // that the form offers
    Guard guard;
    Runner *runner;
    Listing *listing;
    Answers *answers;
} Service;

typedef struct {
    const Service *service;
    const Request *request;
    const char *id;     // of the task that the path names, or NULL
    const json_t *body; // an object, if the route takes JSON
} Call;

static inline const char *call_query(const Call *call, const char *name)
{
    return document_string(call->request->query, name);
}

// With an error, the reply is ignored.
typedef Reply Answerer(const Call *call, GError **error);

// What a task can be: api_form.c.
Answerer api_server, api_analyses, api_doctor, api_processes, api_check;
// Tasks: api_tasks.c.
Answerer api_list, api_create, api_show, api_rename, api_delete, api_stop, api_cancel, api_again;
// Their recordings: api_results.c.
Answerer api_report, api_diff, api_package, api_import;

// Takes over `id`, which may be NULL after an error.
Reply reply_task(const Call *call, Status status, char *id, GError **error);
