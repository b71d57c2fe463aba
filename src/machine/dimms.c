#include "machine/dimms.h"

#include "base/cursor.h"

// DMTF DSP0134, 7.18: Memory Device.
enum {
    TYPE_MEMORY_DEVICE = 17,
    TYPE_END = 127,
    HEADER_SIZE = 4,
    AT_ARRAY = 0x04,
    AT_DATA_WIDTH = 0x0a,
    AT_SIZE = 0x0c,
    AT_BANK_LOCATOR = 0x11,
    AT_SPEED = 0x15,
    AT_CONFIGURED_SPEED = 0x20,
    AT_TECHNOLOGY = 0x28,
    AT_EXTENDED_SPEED = 0x54,
    AT_EXTENDED_CONFIGURED_SPEED = 0x58,
    TECHNOLOGY_OPTANE = 7,
    WORD_UNKNOWN = 0xffff,
    USUAL_WIDTH = 64,
};

// Older versions of the standard have shorter structures, whose other fields read as 0.
static guint field(Cursor structure, size_t offset, size_t size)
{
    cursor_take(&structure, offset);
    return (guint)cursor_uint(&structure, size);
}

static guint speed(Cursor structure, size_t offset, size_t extended_offset)
{
    guint word = field(structure, offset, 2);
    return word == WORD_UNKNOWN ? field(structure, extended_offset, 4) : word;
}

// Moves past a structure's strings, which end with an empty one. They are numbered from 1.
static const char *take_strings(Cursor *table, guint wanted)
{
    const char *found = "";
    for (guint number = 1; cursor_left(table); number++) {
        const char *text = cursor_string(table);
        if (!*text && number > 1)
            break;
        if (number == wanted)
            found = text;
    }
    return found;
}

// "P0 CHANNEL A" and "P0_Node0_Channel1_Dimm0" name a channel. NULL for a label that does not.
static char *channel_of(guint array, const char *bank)
{
    g_autofree char *lower = g_ascii_strdown(bank, -1);
    const char *word = strstr(lower, "channel");
    if (!word)
        return NULL;
    const char *slot = strstr(word, "dimm");
    return g_strdup_printf("%u %.*s", array, (int)(slot ? (size_t)(slot - lower) : strlen(lower)), lower);
}

static void add_module(Cursor structure, const char *bank, GHashTable *channels, Dimms *dimms)
{
    guint rate = speed(structure, AT_CONFIGURED_SPEED, AT_EXTENDED_CONFIGURED_SPEED);
    if (!rate)
        rate = speed(structure, AT_SPEED, AT_EXTENDED_SPEED);
    if (!rate || !field(structure, AT_SIZE, 2) || field(structure, AT_TECHNOLOGY, 1) == TECHNOLOGY_OPTANE)
        return;

    // Some firmware counts the check bits too, as in 72 or 80.
    guint width = field(structure, AT_DATA_WIDTH, 2);
    width = width && width < USUAL_WIDTH ? width : USUAL_WIDTH;
    if (!dimms->count++ || rate < dimms->megatransfers_per_s) {
        dimms->megatransfers_per_s = rate;
        dimms->channel_bytes_per_s = 1e6 * rate * width / 8;
    }
    char *channel = channel_of(field(structure, AT_ARRAY, 2), bank);
    dimms->channels += !channel || g_hash_table_add(channels, channel);
}

Dimms dimms_parse(const void *bytes, size_t size)
{
    Dimms dimms = { 0 };
    g_autoptr(GHashTable) channels = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (Cursor table = cursor_over(bytes, size); cursor_left(&table);) {
        guint type = field(table, 0, 1), length = field(table, 1, 1);
        if (type == TYPE_END || length < HEADER_SIZE)
            break;
        Cursor structure = cursor_split(&table, length);
        const char *bank = take_strings(&table, field(structure, AT_BANK_LOCATOR, 1));
        if (type == TYPE_MEMORY_DEVICE)
            add_module(structure, bank, channels, &dimms);
    }
    return dimms;
}

Dimms dimms_read(const Machine *machine)
{
    g_autofree char *path = g_strconcat(machine->root, "/sys/firmware/dmi/tables/DMI", NULL);
    g_autofree char *table = NULL;
    size_t size = 0;
    return g_file_get_contents(path, &table, &size, NULL) ? dimms_parse(table, size) : (Dimms){ 0 };
}
