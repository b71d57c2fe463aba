// The HTML report: the viewer of web/ and the packed report, in one page.
#include "report/pack.h"
#include "report/page.h"
#include "report/render.h"

void render_html(const Report *report, FILE *out)
{
    // In base 64, nothing that a profiled program chose can be taken for markup.
    g_autoptr(GBytes) packed = report_pack(report);
    g_autofree char *data = g_base64_encode(g_bytes_get_data(packed, NULL), g_bytes_get_size(packed));
    g_autofree char *title = g_strconcat(report->title, " - Sonde", NULL),
                    *page = page_text("viewer", title, data);
    fputs(page, out);
}
