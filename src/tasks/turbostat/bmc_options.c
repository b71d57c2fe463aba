#include "tasks/turbostat/bmc_options.h"

#include "base/parse.h"

enum { IPMI_PORT = 623, HTTPS_PORT = 443 };

// clang-format off
const ParamGroup bmc_params = { "BMC (the password comes from a prompt, a file or SONDE_BMC_PASSWORD)", (const Param[]){
    { "bmc", 0, PARAM_FLAG, NULL, "Also read the server's power and temperatures. At a terminal, ask for what is not given", .only_recording = true },
    { "bmc-address", 0, PARAM_TEXT, "ADDRESS", "HOST[:PORT] for IPMI, https://HOST[:PORT] for Redfish, or local for /dev/ipmi0", .only_recording = true },
    { "bmc-user", 0, PARAM_TEXT, "NAME", "An account that may read sensors", .only_recording = true },
    { "bmc-password-file", 0, PARAM_TEXT, "FILE", "Its first line is the password", .only_recording = true },
    { "bmc-ca", 0, PARAM_TEXT, "FILE", "Trust this certificate for Redfish: the BMC's own, or its issuer's", .only_recording = true },
    { "bmc-insecure", 0, PARAM_FLAG, NULL, "Do not check the certificate, and so risk the password", .only_recording = true },
    { 0 },
} };
// clang-format on

static bool consists_of(const char *text, const char *characters)
{
    return *text && !text[strspn(text, characters)];
}

// An IPv6 address needs brackets only before a port.
static bool set_host_and_port(BmcLogin *login, char *text)
{
    char *port = strchr(text, ':') == strrchr(text, ':') ? strchr(text, ':') : NULL;
    char *bracket = *text == '[' ? strchr(text, ']') : NULL;
    if (bracket) {
        port = bracket[1] ? bracket + 1 : NULL;
        *bracket = 0;
        text++;
    }
    uint64_t number = login->is_redfish ? HTTPS_PORT : IPMI_PORT;
    if (port && (*port != ':' || !parse_integer(port + 1, &number) || !number || number > UINT16_MAX))
        return false;
    if (port)
        *port = 0;
    login->host = g_strdup(text);
    login->port = (guint)number;
    return strchr(text, ':') ? g_hostname_is_ip_address(text) && consists_of(text, G_CSET_DIGITS "abcdef:.")
                             : *text != '-' && consists_of(text, G_CSET_a_2_z G_CSET_DIGITS ".-_");
}

bool bmc_login_set_address(BmcLogin *login, const char *address, GError **error)
{
    g_autofree char *text = g_strstrip(g_ascii_strdown(address, -1));
    if (g_str_equal(text, "local"))
        return true;
    if (strchr(text, '@'))
        return fail_usage(error, "a BMC's address must hold no user or password, as others can see a command "
                                 "line: use --bmc-user and --bmc-password-file");
    if (g_str_has_prefix(text, "http://"))
        return fail_usage(error, "http would send the BMC's password in the clear: use https://");
    login->is_redfish = g_str_has_prefix(text, "https://");
    char *host = text + (login->is_redfish ? strlen("https://") : 0), *path = strchrnul(host, '/');
    bool is_root = !*path || (login->is_redfish && g_str_has_prefix("/redfish/v1/", path));
    *path = 0;
    return (is_root && set_host_and_port(login, host)) ||
           fail_usage(error,
                      "a BMC's address is HOST[:PORT] for IPMI, https://HOST[:PORT] for Redfish, or local");
}

bool bmc_login_set_user(BmcLogin *login, const char *user, GError **error)
{
    if (!*user || strchr(user, ':'))
        return fail_usage(error, "a BMC's user is a name alone; the password goes in --bmc-password-file");
    login->user = g_strdup(user);
    return true;
}

bool bmc_plan(const Args *args, Plan *plan, GError **error)
{
    bool is_wanted = false;
    for (const Param *param = bmc_params.params; param->name; param++)
        is_wanted |= args_given(args, param->name);
    if (!is_wanted)
        return true;
    if (plan->command && (strstr(*plan->command, "://") || g_hostname_is_ip_address(*plan->command)))
        return fail_usage(error, "--bmc takes no value: give the address with --bmc-address");
    const char *authority = args_text(args, "bmc-ca");
    if (authority && access(authority, R_OK) != 0)
        return fail_usage(error, "cannot read %s: %s", authority, g_strerror(errno));

    plan_poll(plan, POLL_BMC);
    BmcLogin *login = plan->bmc = g_new0(BmcLogin, 1);
    login->authority = g_strdup(authority);
    login->is_insecure = args_given(args, "bmc-insecure");
    if (login->is_insecure)
        plan_add_note(plan, "The BMC's certificate was not checked.");
    return (!args_given(args, "bmc-address") ||
            bmc_login_set_address(login, args_text(args, "bmc-address"), error)) &&
           (!args_given(args, "bmc-user") || bmc_login_set_user(login, args_text(args, "bmc-user"), error));
}
