// The encodings of attribute values: DWARF 5, section 7.5.6, and GNU's additions for split DWARF and dwz.
#pragma once

#include "base/cursor.h"

typedef struct {
    uint8_t version;
    uint8_t address_size;
    uint8_t offset_size;
} DwarfFormat;

typedef struct {
    uint32_t form;        // 0 if the attribute is absent
    uint64_t number;      // a constant, offset, index or address; or the size of a block
    const uint8_t *bytes; // of a block, or of a string that is stored in place
} DwarfValue;

// The bytes that a value of this form always takes; -1 if that varies, or the form is unknown.
int dwarf_form_size(uint64_t form, DwarfFormat format);

// An unknown form fails the cursor.
DwarfValue dwarf_form_read(Cursor *cursor, uint64_t form, DwarfFormat format);
