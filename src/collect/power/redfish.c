// Fetches a Redfish service's pages with the program curl, which keeps TLS out of Sonde.
#include "collect/power/redfish_pages.h"
#include "collect/power/tool.h"

// JSON cannot hold this character.
#define SEPARATOR "\x1e"

enum { PAGE_PATIENCE_S = 20 };

typedef struct {
    BmcClient client;
    char *settings; // for curl, with the password
    char *origin;
    GArray *pages;  // of Page
    guint explored; // how many of them have had their links followed
    bool is_admitted;
} Redfish;

static void add_setting(GString *settings, const char *name, const char *value)
{
    g_string_append_printf(settings, "%s = \"", name);
    for (const char *at = value; *at; at++) {
        if (strchr("\"\\\n\r", *at))
            g_string_append_c(settings, '\\');
        g_string_append_c(settings, *at == '\n' ? 'n' : *at == '\r' ? 'r' : *at);
    }
    g_string_append(settings, "\"\n");
}

// No redirect is followed and no proxy used, so the password goes only to the address that the user gave.
static char *settings_for(const BmcLogin *login)
{
    GString *settings = g_string_new("silent\ngloboff\nfail-early\nbasic\n");
    g_string_append_printf(settings, "max-time = %d\n", PAGE_PATIENCE_S);
    add_setting(settings, "proto", "=https");
    add_setting(settings, "noproxy", "*");
    add_setting(settings, "header", "Accept: application/json");
    add_setting(settings, "write-out", SEPARATOR "%{http_code}" SEPARATOR);
    g_autofree char *credentials = g_strjoin(":", login->user, login->password, NULL);
    add_setting(settings, "user", credentials);
    if (login->authority)
        add_setting(settings, "cacert", login->authority);
    if (login->is_insecure)
        g_string_append(settings, "insecure\n");
    return g_string_free(settings, false);
}

static BmcOutcome explain_curl(int status)
{
    enum {
        NO_SUCH_HOST = 6,
        NO_CONNECTION = 7,
        TIMED_OUT = 28,
        NO_HANDSHAKE = 35,
        WRONG_PEER = 51,
        UNTRUSTED = 60,
        BAD_AUTHORITY = 77
    };
    switch (status) {
    case 0:
    case TOOL_STOPPED:
        return (BmcOutcome){ 0 };
    case TOOL_MISSING:
        return (BmcOutcome){ "Redfish needs the program curl: install it.", true };
    case NO_SUCH_HOST:
        return (BmcOutcome){ "Its name is unknown." };
    case NO_CONNECTION:
        return (BmcOutcome){ "Nothing accepts a connection at its address." };
    case TIMED_OUT:
    case TOOL_OVERDUE:
        return (BmcOutcome){ "It took too long to answer." };
    case NO_HANDSHAKE:
        return (BmcOutcome){ "The TLS handshake failed." };
    case WRONG_PEER:
    case UNTRUSTED:
        return (BmcOutcome){
            "Its certificate is not trusted, or is for another name, so the password was not sent. "
            "Give the certificate or its issuer's with --bmc-ca.",
            true
        };
    case BAD_AUTHORITY:
        return (BmcOutcome){ "The file of --bmc-ca holds no certificate in PEM form.", true };
    default:
        return (BmcOutcome){ "A request failed." };
    }
}

static BmcOutcome take_page(Redfish *redfish, guint index, const char *code, const char *text,
                            GArray *readings)
{
    PageKind kind = g_array_index(redfish->pages, Page, index).kind;
    if (g_str_equal(code, "401") || (g_str_equal(code, "403") && !redfish->is_admitted))
        return (BmcOutcome){ "It refused the user or the password.", true };
    if (*code == '3')
        return (BmcOutcome){ "It redirects, and the password goes to no other address than the one given.",
                             kind == PAGE_ROOT };
    g_autoptr(json_t) body =
        g_str_equal(code, "200") ? json_loads(text, JSON_DECODE_INT_AS_REAL, NULL) : NULL;
    if (!body && kind == PAGE_ROOT)
        return (BmcOutcome){ "What answers at its address is no Redfish service, or is not ready.",
                             *code != '5' };
    // Services link to pages that they lack, or keep from this user.
    if (!body)
        return (BmcOutcome){ *code == '4' ? NULL : "Some of its answers were errors, or not JSON." };
    redfish->is_admitted |= kind != PAGE_ROOT;
    redfish_follow(redfish->pages, index, body);
    redfish_take_readings(&g_array_index(redfish->pages, Page, index), body, readings);
    return (BmcOutcome){ 0 };
}

// Fetches the pages at `indexes` (of guint) over one connection. False if it should go no further for now.
static bool fetch(Redfish *redfish, const GArray *indexes, int stop_fd, GArray *readings, BmcOutcome *outcome)
{
    g_autoptr(GString) input = g_string_new(redfish->settings), output = g_string_new(NULL);
    ARRAY_FOR_EACH(const guint, index, indexes)
        g_string_append_printf(input, "url = \"%s%s\"\n", redfish->origin,
                               g_array_index(redfish->pages, Page, *index).path);
    // --disable leaves out ~/.curlrc, which could turn the checks off.
    const char *const words[] = { "curl", "--disable", "--config", "-", NULL };
    int status = tool_run(
        (ToolRun){ words, input->str, 0, stop_fd, NS_PER_S * PAGE_PATIENCE_S * (indexes->len + 1) }, output);

    for (char *nul = output->str; (nul = memchr(nul, 0, (size_t)(output->str + output->len - nul)));)
        *nul = '?';
    g_auto(GStrv) pieces = g_strsplit(output->str, SEPARATOR, -1);
    guint count = g_strv_length(pieces) / 2;
    bool is_busy = false;
    if (count > indexes->len)
        *outcome = (BmcOutcome){ "Some of its answers were not JSON." };
    for (guint i = 0; count <= indexes->len && i < count && !outcome->is_final; i++) {
        const char *code = pieces[2 * i + 1];
        BmcOutcome own = g_str_equal(code, "000") ? (BmcOutcome){ 0 }
                                                  : take_page(redfish, g_array_index(indexes, guint, i), code,
                                                              pieces[2 * i], readings);
        *outcome = own.problem ? own : *outcome;
        is_busy |= *code == '5' && !redfish->is_admitted;
    }
    if (status && !outcome->is_final)
        *outcome = explain_curl(status);
    return status == 0 && !is_busy && !outcome->is_final;
}

static BmcOutcome read_all(BmcClient *client, int stop_fd, GArray *readings)
{
    Redfish *redfish = (Redfish *)client;
    BmcOutcome outcome = { 0 };
    g_autoptr(GArray) indexes = g_array_new(false, false, sizeof(guint));
    // Until the password is known to be right, it is tried on one page at a time.
    while (redfish->explored < redfish->pages->len) {
        guint end = redfish->is_admitted ? redfish->pages->len : redfish->explored + 1;
        g_array_set_size(indexes, 0);
        for (guint index = redfish->explored; index < end; index++)
            if (g_array_index(redfish->pages, Page, index).kind < PAGE_POWER)
                g_array_append_val(indexes, index);
        if (indexes->len && !fetch(redfish, indexes, stop_fd, readings, &outcome))
            return outcome;
        redfish->explored = end;
    }
    g_array_set_size(indexes, 0);
    for (guint index = 0; index < redfish->pages->len; index++)
        if (g_array_index(redfish->pages, Page, index).kind >= PAGE_POWER)
            g_array_append_val(indexes, index);
    if (!indexes->len)
        return (BmcOutcome){ outcome.problem ? outcome.problem : "It has no pages on power or temperature.",
                             true };
    fetch(redfish, indexes, stop_fd, readings, &outcome);
    return outcome;
}

static void destroy(BmcClient *client)
{
    Redfish *redfish = (Redfish *)client;
    g_array_unref(redfish->pages);
    g_free(redfish->settings);
    g_free(redfish->origin);
    g_free(redfish);
}

BmcClient *redfish_client_new(const BmcLogin *login)
{
    Redfish *redfish = g_new(Redfish, 1);
    char *origin = g_strdup_printf(strchr(login->host, ':') ? "https://[%s]:%u" : "https://%s:%u",
                                   login->host, login->port);
    *redfish = (Redfish){ { read_all, destroy }, settings_for(login), origin, redfish_pages_new() };
    return &redfish->client;
}
