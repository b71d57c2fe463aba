#include "report/page.h"

#include "base/resource.h"

#include <glib.h>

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

static const Resource *part_of(const char *bundle, const char *suffix)
{
    g_autofree char *name = g_strconcat("web/", bundle, suffix, NULL);
    return resource_find(name);
}

char *page_text(const char *bundle, const char *title, const char *data)
{
    const Resource *script = part_of(bundle, ".js"), *style = part_of(bundle, ".css");
    g_autofree char *script_digest = digest_of(script);
    g_autofree char *style_digest = digest_of(style);
    g_autofree char *escaped_title = g_markup_escape_text(title, -1);
    return g_strdup_printf(
        "<!doctype html>\n"
        "<html lang=\"en\">\n"
        "<meta charset=\"utf-8\">\n"
        "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; %s"
        "script-src 'sha256-%s'; style-src 'sha256-%s'; base-uri 'none'; form-action 'none'\">\n"
        "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
        "<title>%s</title>\n"
        "<style>%s</style>\n"
        "<body>\n"
        "<noscript>This page needs JavaScript. It loads nothing from other sites.</noscript>\n"
        "<script id=\"report\" type=\"application/octet-stream\">%s</script>\n"
        "<script>%s</script>\n",
        data ? "" : "connect-src 'self'; ", script_digest, style_digest, escaped_title, style->text,
        data ? data : "", script->text);
}
