// A report in the compact form that the browser reads (web/src/model/unpack.ts). Nothing is rounded.
//
// It is one zlib stream, since browsers inflate that themselves, of three parts with a NUL between them:
// the outline, the texts of all cells as a JSON array, and the cells. The outline is the report as JSON,
// where each column has the `offset` of its cells. There, each row has an unsigned LEB128 code:
//
//   0      missing
//   1      a number that is new to the column; a little-endian double follows
//   2      a text that is new to the column; its index in the texts follows, as LEB128
//   3 + N  the column's Nth new value again
//
// Shares and times that come from counting samples repeat as much as names do, so most cells take one byte.
// Reader and writer always ship together: the format has no version.
#pragma once

#include "report/report.h"

GBytes *report_pack(const Report *report);
