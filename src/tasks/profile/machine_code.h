// The machine code of a recording's functions.
#pragma once

#include "recording/recording.h"

// An array of CodePiece for the symbols that are keys of `wanted`; `symbols` gets the id of each piece's
// symbol. A recording has only the hottest code. With `from_disk`, a function is read whole from its binary
// instead, if the very same build is still at its path.
GArray *machine_code_gather(const Recording *recording, const IntMap *wanted, bool from_disk,
                            GArray *symbols);
