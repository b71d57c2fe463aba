#include "collect/system/kernel_text.h"

// Moves past a number and the blanks before it.
static uint64_t take_number(const char **at)
{
    while (**at == ' ' || **at == '\t')
        ++*at;
    bool is_negative = **at == '-';
    const char *digit = *at + is_negative;
    if (!g_ascii_isdigit(*digit))
        return ABSENT;
    uint64_t value = 0;
    for (; g_ascii_isdigit(*digit); digit++)
        value = value * 10 + (uint64_t)(*digit - '0');
    *at = digit;
    return is_negative ? ABSENT : value;
}

guint kernel_numbers(const char *text, uint64_t *values, guint count)
{
    guint found = 0;
    for (guint i = 0; i < count; i++) {
        values[i] = text ? take_number(&text) : ABSENT;
        found += values[i] != ABSENT;
    }
    return found;
}

uint64_t kernel_number(const char *text)
{
    return text ? take_number(&text) : ABSENT;
}

const char *kernel_next_line(const char *line)
{
    const char *end = strchr(line, '\n');
    return end && end[1] ? end + 1 : NULL;
}

// Where the line's number is, if it has this key.
static const char *after_key(const char *line, const char *key)
{
    for (; *key && *key == *line; key++)
        line++;
    if (*key == '*')
        return line + strcspn(line, " \n");
    return *key || (*line != ' ' && *line != ':') ? NULL : line + 1;
}

void kernel_keyed(const char *text, const char *const *keys, uint64_t *values, guint count)
{
    for (guint i = 0; i < count; i++)
        values[i] = ABSENT;
    for (const char *line = text; line; line = kernel_next_line(line)) {
        if (*line == 'N' && g_str_has_prefix(line, "Node "))
            line += strlen("Node ") + strspn(line + strlen("Node "), "0123456789 ");
        for (guint i = 0; i < count; i++) {
            const char *at = *keys[i] == *line ? after_key(line, keys[i]) : NULL;
            uint64_t value = at ? take_number(&at) : ABSENT;
            if (value != ABSENT)
                values[i] = (values[i] == ABSENT ? 0 : values[i]) + value * (strncmp(at, " kB", 3) ? 1 : KIB);
        }
    }
}

uint64_t kernel_headed(const char *text, const char *label, const char *heading)
{
    const char *name = text;
    while (name && !after_key(name, label))
        name = kernel_next_line(name);
    const char *number = name ? kernel_next_line(name) : NULL;
    if (!number || !(number = after_key(number, label)))
        return ABSENT;
    size_t length = strlen(heading);
    for (name = after_key(name, label); *name == ' ';) {
        size_t found = strcspn(++name, " \n");
        uint64_t value = take_number(&number);
        if (found == length && strncmp(name, heading, length) == 0)
            return value;
        name += found;
    }
    return ABSENT;
}

// As in "some avg10=0.07 avg60=0.42 avg300=0.56 total=45480717".
uint64_t kernel_stall_ns(const char *text, const char *line)
{
    const char *start = text ? strstr(text, line) : NULL;
    const char *total = start ? strstr(start, "total=") : NULL;
    return total ? known_times(kernel_number(total + strlen("total=")), NS_PER_US) : ABSENT;
}

// A line ends as in "N0=12 N1=3 kernelpagesize_kB=4". The kernel escapes blanks and '=' in a file's name.
void kernel_node_bytes(const char *text, uint64_t *bytes, guint count)
{
    static const char size_key[] = " kernelpagesize_kB=";
    for (const char *line = text; line; line = kernel_next_line(line)) {
        const char *size = memmem(line, strcspn(line, "\n"), size_key, strlen(size_key));
        uint64_t page_bytes = size ? known_times(kernel_number(size + strlen(size_key)), KIB) : ABSENT;
        for (const char *at = line; page_bytes != ABSENT && at < size;) {
            if (*at++ != ' ' || *at != 'N')
                continue;
            at++;
            uint64_t node = take_number(&at), pages = *at == '=' ? kernel_number(at + 1) : ABSENT;
            if (node < count && pages != ABSENT)
                bytes[node] += pages * page_bytes;
        }
    }
}
