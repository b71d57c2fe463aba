// A BMC's sensors and DCMI power, through the program ipmitool.
#include "collect/power/bmc.h"
#include "collect/power/tool.h"
#include "machine/sensors.h"

#include <fcntl.h>
#include <math.h>

// A BMC with hundreds of sensors takes this long to describe them.
#define PATIENCE_NS (90 * NS_PER_S)

typedef struct {
    BmcClient client;
    GPtrArray *words; // that start each command
    char *password;
    bool is_in_band, has_answered, lacks_dcmi, has_dcmi, is_midway;
    int records_fd; // a copy of the sensors' descriptions, which are slow to fetch; 0 until there is one
} Ipmi;

// As in "45 degrees C" or "360 Watts". NaN if it is in another unit, or is "No Reading".
static double value_in(const char *text, const char *unit)
{
    char *end;
    double value = g_ascii_strtod(text, &end);
    return end != text && *end == ' ' && g_str_has_prefix(end + 1, unit) ? value : NAN;
}

// As in "Inlet Temp | 04h | ok | 7.1 | 23 degrees C", where 7.1 is the kind of part and which one.
static void parse_sensor(const char *line, GArray *readings)
{
    enum { NAME, NUMBER, STATUS, ENTITY, READING, FIELDS };
    g_auto(GStrv) fields = g_strsplit(line, "|", FIELDS + 1);
    if (g_strv_length(fields) != FIELDS)
        return;
    for (int field = 0; field < FIELDS; field++)
        g_strstrip(fields[field]);
    double watts = value_in(fields[READING], "Watts"), celsius = value_in(fields[READING], "degrees C");
    // Dell calls each processor's just this.
    bool is_processor = g_str_equal(fields[NAME], "Temp") && g_str_has_prefix(fields[ENTITY], "3.");
    g_autofree char *name =
        is_processor ? g_strdup_printf("CPU%s Temp", fields[ENTITY] + 2) : g_strdup(fields[NAME]);
    // One with no reading shows no unit. It still tells how the sockets are numbered.
    bmc_add_reading(readings, FROM_IPMI, name, NULL, !isnan(watts), isnan(watts) ? celsius : watts);
}

void ipmi_parse_sensors(const char *text, GArray *readings)
{
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    for (char **line = lines; *line; line++)
        parse_sensor(*line, readings);
}

// A BMC that does not measure says so, or gives 0.
bool ipmi_parse_power(const char *text, GArray *readings)
{
    static const char label[] = "Instantaneous power reading:";
    const char *at = strstr(text, label);
    double watts = at && !strstr(text, "deactivated") ? value_in(at + strlen(label), "Watts") : NAN;
    if (watts > 0)
        bmc_add_reading(readings, FROM_DCMI, "Power", NULL, true, watts);
    return watts > 0;
}

// `command` ends with NULL.
static int run(const Ipmi *ipmi, int stop_fd, const char *const *command, GString *output)
{
    g_autoptr(GPtrArray) words = g_ptr_array_new();
    POINTERS_FOR_EACH(char, word, ipmi->words)
        g_ptr_array_add(words, word);
    do
        g_ptr_array_add(words, (void *)*command);
    while (*command++);
    return tool_run((ToolRun){ (const char *const *)words->pdata, ipmi->password, ipmi->records_fd, stop_fd,
                               PATIENCE_NS, .keeps_messages = true },
                    g_string_truncate(output, 0));
}

// ipmitool writes only to a file that has a name.
static int fetch_records(Ipmi *ipmi, int stop_fd, GString *output)
{
    g_autofree char *path = NULL;
    auto_close int fd = g_file_open_tmp("sonde-sdr-XXXXXX", &path, NULL);
    if (fd < 0)
        return 0;
    fcntl(fd, F_SETFD, FD_CLOEXEC);
    int status = run(ipmi, stop_fd, (const char *const[]){ "sdr", "dump", path, NULL }, output);
    unlink(path);
    if (status == 0)
        ipmi->records_fd = take_descriptor(&fd);
    return status;
}

static int read_sensors(Ipmi *ipmi, int stop_fd, GArray *readings)
{
    g_autoptr(GString) output = g_string_new(NULL);
    int status = ipmi->records_fd ? 0 : fetch_records(ipmi, stop_fd, output);
    const char *const command[] = { "-S", TOOL_PASSED_PATH, "sdr", "elist", "full", NULL };
    if (status == 0 && (status = run(ipmi, stop_fd, command + (ipmi->records_fd ? 0 : 2), output)) >= 0)
        ipmi_parse_sensors(output->str, readings);
    return status;
}

static const char *why_never_answered(const Ipmi *ipmi)
{
    if (!ipmi->is_in_band)
        return "ipmitool got no session: check the address, the user and the password, and that IPMI over "
               "LAN is on.";
    if (access("/dev/ipmi0", F_OK) != 0)
        return "There is no /dev/ipmi0: load the drivers (sudo modprobe -a ipmi_si ipmi_devintf), or give "
               "--bmc-address.";
    return access("/dev/ipmi0", R_OK | W_OK) == 0 ? "ipmitool failed on /dev/ipmi0."
                                                  : "Only root may use /dev/ipmi0.";
}

static BmcOutcome explain(const Ipmi *ipmi, int status)
{
    if (status == TOOL_STOPPED)
        return (BmcOutcome){ 0 };
    if (status == TOOL_MISSING)
        return (BmcOutcome){ "IPMI needs the program ipmitool: install it.", true };
    return ipmi->has_answered ? (BmcOutcome){ "It did not answer every time." }
                              : (BmcOutcome){ why_never_answered(ipmi), true };
}

// It goes first, as it takes one request where the sensors take hundreds.
static BmcOutcome read_dcmi(Ipmi *ipmi, int stop_fd, GArray *readings)
{
    g_autoptr(GString) output = g_string_new(NULL);
    int status = run(ipmi, stop_fd, (const char *const[]){ "dcmi", "power", "reading", NULL }, output);
    // ipmitool's messages name DCMI only once it has a session.
    if (status != 0 && !strstr(output->str, "DCMI"))
        return explain(ipmi, status);
    ipmi->has_dcmi |= ipmi_parse_power(output->str, readings);
    ipmi->lacks_dcmi = !ipmi->has_dcmi;
    ipmi->has_answered = ipmi->is_midway = true;
    return (BmcOutcome){ .has_more = true };
}

static BmcOutcome read_next(BmcClient *client, int stop_fd, GArray *readings)
{
    Ipmi *ipmi = (Ipmi *)client;
    if (!ipmi->lacks_dcmi && !ipmi->is_midway)
        return read_dcmi(ipmi, stop_fd, readings);
    ipmi->is_midway = false;
    int status = read_sensors(ipmi, stop_fd, readings);
    return status == 0 || readings->len ? (BmcOutcome){ 0 } : explain(ipmi, status);
}

static void destroy(BmcClient *client)
{
    Ipmi *ipmi = (Ipmi *)client;
    if (ipmi->records_fd)
        close(ipmi->records_fd);
    g_ptr_array_unref(ipmi->words);
    g_free(ipmi->password);
    g_free(ipmi);
}

BmcClient *ipmi_client_new(const BmcLogin *login)
{
    Ipmi *ipmi = g_new(Ipmi, 1);
    *ipmi = (Ipmi){ { read_next, destroy },
                    g_ptr_array_new_with_free_func(g_free),
                    g_strconcat(login->password ? login->password : "", "\n", NULL),
                    .is_in_band = !login->host };
    g_autofree char *port = g_strdup_printf("%u", login->port);
    // Reading needs no more than the level USER.
    const char *const remote[] = { "ipmitool",  "-I", "lanplus", "-H", login->host,       "-p", port, "-U",
                                   login->user, "-L", "USER",    "-f", "/proc/self/fd/0", NULL };
    const char *const local[] = { "ipmitool", "-I", "open", NULL };
    for (const char *const *word = login->host ? remote : local; *word; word++)
        g_ptr_array_add(ipmi->words, g_strdup(*word));
    return &ipmi->client;
}
