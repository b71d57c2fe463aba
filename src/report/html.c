// The HTML report: the viewer of web/ and the packed report, in one page that may load nothing else.
#include "base/resource.h"
#include "report/pack.h"
#include "report/render.h"

// The form in which a content security policy names an inline script or style sheet.
static char *digest_of(const Resource *resource)
{
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
    g_checksum_update(checksum, (const guchar *)resource->text, (gssize)resource->size);
    guint8 digest[32];
    gsize size = sizeof digest;
    g_checksum_get_digest(checksum, digest, &size);
    return g_base64_encode(digest, size);
}

void render_html(const Report *report, FILE *out)
{
    const Resource *script = resource_find("web/viewer.js");
    const Resource *style = resource_find("web/viewer.css");
    g_autofree char *script_digest = digest_of(script);
    g_autofree char *style_digest = digest_of(style);
    g_autofree char *title = g_markup_escape_text(report->title, -1);

    // In base 64, nothing that a profiled program chose can be taken for markup.
    g_autoptr(GBytes) packed = report_pack(report);
    g_autofree char *data = g_base64_encode(g_bytes_get_data(packed, NULL), g_bytes_get_size(packed));

    fprintf(out,
            "<!doctype html>\n"
            "<html lang=\"en\">\n"
            "<meta charset=\"utf-8\">\n"
            "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
            "script-src 'sha256-%s'; style-src 'sha256-%s'; base-uri 'none'; form-action 'none'\">\n"
            "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
            "<title>%s - Sonde</title>\n"
            "<style>%s</style>\n"
            "<body>\n"
            "<noscript>This report needs JavaScript. It loads nothing from the network.</noscript>\n"
            "<script id=\"report\" type=\"application/octet-stream\">%s</script>\n"
            "<script>%s</script>\n",
            script_digest, style_digest, title, style->text, data, script->text);
}
