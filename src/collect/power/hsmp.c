// The mailbox of an EPYC's power management firmware. The driver refuses every message that would change a
// setting on a descriptor that is open only for reading.
#include "collect/power/survey.h"
#include "machine/topology.h"

#include <fcntl.h>
#include <sys/ioctl.h>

// As in <asm/amd_hsmp.h>, which only x86 has, and only since Linux 5.18.
typedef struct {
    uint32_t id;
    uint16_t argument_words, reply_words;
    uint32_t words[8];
    uint16_t socket;
} Message;

#define HSMP_REQUEST _IOWR(0xF8, 0, Message)

enum { PROTOCOL_MESSAGE = 0x03, PROTOCOL_TRENTO = 4, PROTOCOL_GENOA = 5, LINKS = 4 };

typedef struct {
    const char *name;
    uint8_t message, reply_words;
    uint8_t word, low_bit, bits;
    SeriesKind kind;
    double scale;
    uint8_t protocol;   // the only one in which it means this, or 0
    uint8_t first_link; // a mask: it is the sum over LINKS links from this one on
} Quantity;

// Those of one message stand together. data/cpus/hsmp.yaml says what each means.
static const Quantity quantities[] = {
    { "socket_power", 0x04, 1, 0, 0, 32, SERIES_AMOUNT, 1e-3 },
    { "power_limit", 0x06, 1, 0, 0, 32, SERIES_AMOUNT, 1e-3 },
    { "max_power_limit", 0x07, 1, 0, 0, 32, SERIES_AMOUNT, 1e-3 },
    { "prochot", 0x0B, 1, 0, 0, 1, SERIES_LEVEL, 1 },
    { "fabric_clock", 0x0F, 2, 0, 0, 32, SERIES_LEVEL, 1e6 },
    { "memory_clock", 0x0F, 2, 1, 0, 32, SERIES_LEVEL, 1e6 },
    { "core_clock_limit", 0x10, 1, 0, 0, 32, SERIES_LEVEL, 1e6 },
    { "c0_residency", 0x11, 1, 0, 0, 32, SERIES_LEVEL, 0.01 },
    { "ddr_max_bandwidth", 0x14, 1, 0, 20, 12, SERIES_AMOUNT, 1e9 },
    { "ddr_bandwidth", 0x14, 1, 0, 8, 12, SERIES_AMOUNT, 1e9 },
    { "ddr_utilisation", 0x14, 1, 0, 0, 8, SERIES_LEVEL, 0.01 },
    { "temperature", 0x15, 1, 0, 5, 11, SERIES_LEVEL, 0.125, PROTOCOL_TRENTO },
    { "active_clock_limit", 0x19, 1, 0, 16, 16, SERIES_LEVEL, 1e6 },
    { "limited_by_heat", 0x19, 1, 0, 0, 1, SERIES_LEVEL, 1 },
    { "limited_by_current", 0x19, 1, 0, 2, 1, SERIES_LEVEL, 1 },
    { "limited_by_power", 0x19, 1, 0, 3, 1, SERIES_LEVEL, 1 },
    { "rail_power", 0x1B, 1, 0, 0, 32, SERIES_AMOUNT, 1e-3 },
    { "max_clock", 0x1C, 1, 0, 16, 16, SERIES_LEVEL, 1e6 },
    { "min_clock", 0x1C, 1, 0, 0, 16, SERIES_LEVEL, 1e6 },
    { "io_bandwidth", 0x1D, 1, 0, 0, 32, SERIES_AMOUNT, 1e6 / 8, PROTOCOL_GENOA, 1 << 0 },
    { "xgmi_bandwidth", 0x1E, 1, 0, 0, 32, SERIES_AMOUNT, 1e6 / 8, PROTOCOL_GENOA, 1 << 4 },
};

typedef struct {
    int fd;
    GArray *cpus; // of int: one of each socket, by the socket's number; -1 if it has none online
    uint32_t protocol;
    bool is_unknown[UINT8_MAX + 1]; // by message
} Hsmp;

static bool send_message(Hsmp *hsmp, Message *message)
{
    uint32_t id = message->id;
    if (hsmp->is_unknown[id])
        return false;
    if (ioctl(hsmp->fd, HSMP_REQUEST, message) == 0)
        return true;
    hsmp->is_unknown[id] = errno == ENOMSG;
    return false;
}

static bool ask(Hsmp *hsmp, const Quantity *quantity, uint16_t socket, Message *reply)
{
    enum { LINK_SHIFT = 8, BOTH_DIRECTIONS = 1 };
    *reply = (Message){ quantity->message, 0, quantity->reply_words, .socket = socket };
    if (quantity->protocol && quantity->protocol != hsmp->protocol)
        return false;
    if (!quantity->first_link)
        return send_message(hsmp, reply);

    // A board wires up only some of the links.
    bool has_any = false;
    for (int link = 0; link < LINKS; link++) {
        uint32_t argument = (uint32_t)quantity->first_link << (link + LINK_SHIFT) | BOTH_DIRECTIONS;
        Message message = { quantity->message, 1, 1, { argument }, socket };
        if (send_message(hsmp, &message)) {
            reply->words[0] += message.words[0];
            has_any = true;
        }
    }
    return has_any;
}

static bool survey_socket(Survey *survey, Hsmp *hsmp, uint16_t socket, int cpu)
{
    Message reply;
    bool has_reply = false, has_any = false;
    for (const Quantity *quantity = quantities; quantity < quantities + G_N_ELEMENTS(quantities);
         quantity++) {
        if (quantity == quantities || quantity->message != quantity[-1].message)
            has_reply = ask(hsmp, quantity, socket, &reply);
        if (!has_reply)
            continue;
        uint32_t field =
            reply.words[quantity->word] >> quantity->low_bit & UINT32_MAX >> (32 - quantity->bits);
        g_autofree char *name = g_strdup_printf("hsmp/%s/", quantity->name);
        survey_put(survey,
                   (SeriesName){ name, "hsmp", "HSMP", .has_cpu = true, .cpu = cpu, .kind = quantity->kind },
                   field * quantity->scale);
        has_any = true;
    }
    return has_any;
}

static bool take(Survey *survey, void *context)
{
    Hsmp *hsmp = context;
    Message version = { PROTOCOL_MESSAGE, 0, 1 };
    if (!hsmp->protocol && send_message(hsmp, &version))
        hsmp->protocol = version.words[0];
    for (guint socket = 0; hsmp->fd >= 0 && socket < hsmp->cpus->len; socket++) {
        int cpu = g_array_index(hsmp->cpus, int, socket);
        if (cpu >= 0 && !survey_socket(survey, hsmp, (uint16_t)socket, cpu))
            survey_note(survey, "The HSMP of socket %u left requests unanswered. The BIOS may have it off.",
                        socket);
    }
    return hsmp->fd >= 0;
}

static void hsmp_free(void *context)
{
    Hsmp *hsmp = context;
    close_descriptor(&hsmp->fd);
    g_array_unref(hsmp->cpus);
    g_free(hsmp);
}

static GArray *cpus_by_socket(const SourceParts *parts)
{
    enum { SOCKETS_MAX = 8 };
    g_autoptr(Topology) topology = topology_from_json(json_object_get(parts->plan->details, "topology"));
    GArray *cpus = g_array_new(false, false, sizeof(int));
    ARRAY_FOR_EACH(const CpuPlace, place, topology) {
        if (place->package < 0 || place->package >= SOCKETS_MAX)
            continue;
        while (cpus->len <= (guint)place->package)
            g_array_append_vals(cpus, &(int){ -1 }, 1);
        if (g_array_index(cpus, int, place->package) < 0)
            g_array_index(cpus, int, place->package) = place->cpu;
    }
    return cpus;
}

// The plan's details must hold the topology.
Source *hsmp_source_new(const SourceParts *parts, GError **error)
{
    Hsmp *hsmp = g_new0(Hsmp, 1);
    hsmp->fd = open("/dev/hsmp", O_RDONLY | O_CLOEXEC);
    if (hsmp->fd < 0)
        writer_note(parts->writer, "/dev/hsmp cannot be read: %s.", g_strerror(errno));
    hsmp->cpus = cpus_by_socket(parts);
    Surveyor surveyor = { .take = take,
                          .free = hsmp_free,
                          .context = hsmp,
                          .least_period_ns = 100 * NS_PER_MS,
                          .patience_ns = NS_PER_S,
                          .overdue = "The HSMP did not answer in time." };
    return survey_source_new(parts, surveyor, error);
}
