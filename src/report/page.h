// A page with one of the bundles of web/ in it, which may load nothing else.
#pragma once

// `data` is for the bundle to read, in base 64. A page without any may call its server instead.
char *page_text(const char *bundle, const char *title, const char *data);
