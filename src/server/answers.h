// What children print, asked for by many clients. Few run at once, a question that is being answered is not
// asked again, and the latest answers are kept up to a fixed size.
#pragma once

#include "base/common.h"

typedef struct Answers Answers;

Answers *answers_new(void);
void answers_free(Answers *answers);

// As child_run(). `version` tells the state of all that the child reads.
int answers_get(Answers *answers, const GPtrArray *words, const char *version, GError **error);
