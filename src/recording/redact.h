// Makes a recording fit to leave the site. Reports and packages are made of what is left, so neither has to
// know where a secret may show.
#pragma once

#include "recording/recording.h"

// Takes source text, code bytes, arguments and the host's name out of a recording in memory. Its files stay
// as they are, and it must not be refreshed afterwards.
void recording_redact(Recording *recording);

// For the parts of a recording. The pattern matches any of `hosts`, which ends with NULL, and may be NULL.
GRegex *redact_pattern(const char *const *hosts);
void redact_with(Recording *recording, const GRegex *hosts);
