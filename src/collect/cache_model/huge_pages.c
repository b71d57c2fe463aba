#include "collect/cache_model/huge_pages.h"

#include "base/files.h"
#include "inject/raw.h"

// The kernel walks the page tables to answer.
enum { PAUSE_FACTOR = 40 };
#define PAUSE_MIN_NS (10 * NS_PER_MS)

typedef struct {
    uint64_t start, last, page_bytes;
} Range;

HugePages huge_pages_new(void)
{
    return (HugePages){ g_array_new(false, false, sizeof(Range)) };
}

void huge_pages_clear(HugePages *pages)
{
    g_array_unref(pages->ranges);
}

static bool read_bytes(const char *line, const char *key, uint64_t *bytes)
{
    const char *value = raw_after(line, key);
    if (value)
        *bytes = strtoull(value, NULL, 10) * KIB;
    return value;
}

// A mapping counts as huge if most of what is in memory of it is.
static void parse_smaps(char *text, HugePages *pages)
{
    GArray *ranges = g_array_set_size(pages->ranges, 0);
    pages->resident_bytes = 0;
    uint64_t page_bytes = (uint64_t)getpagesize(), resident = 0, huge;
    Range range = { 0 };
    for (char *line, *end; (line = strsep(&text, "\n"));) {
        uint64_t start = strtoull(line, &end, 16);
        if (*end == '-')
            range = (Range){ start, strtoull(end + 1, NULL, 16) - 1 };
        if (read_bytes(line, "Rss:", &resident))
            pages->resident_bytes += resident;
        if (read_bytes(line, "KernelPageSize:", &range.page_bytes) && range.page_bytes > page_bytes)
            g_array_append_val(ranges, range);
        if (read_bytes(line, "AnonHugePages:", &huge) && 2 * huge > resident) {
            // One stands for a page full of entries.
            range.page_bytes = page_bytes * (page_bytes / sizeof(uint64_t));
            g_array_append_val(ranges, range);
        }
    }
}

void huge_pages_update(HugePages *pages, uint32_t tid)
{
    uint64_t began_ns = monotonic_ns();
    if (began_ns < pages->next_look_ns)
        return;
    uint64_t cpu_ns = thread_cpu_ns();
    g_autofree char *text = file_text("/proc/%u/smaps", tid);
    if (text && *text)
        parse_smaps(text, pages);
    pages->next_look_ns = began_ns + MAX((thread_cpu_ns() - cpu_ns) * PAUSE_FACTOR, PAUSE_MIN_NS);
}

uint64_t huge_pages_at(const HugePages *pages, uint64_t address)
{
    guint index = array_first_at_least(pages->ranges, offsetof(Range, last), address);
    const Range *range = index < pages->ranges->len ? &g_array_index(pages->ranges, Range, index) : NULL;
    return range && range->start <= address ? range->page_bytes : 0;
}
