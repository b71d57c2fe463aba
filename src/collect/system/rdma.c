// The ports of InfiniBand, RoCE, Omni-Path and EFA adapters, whose traffic passes the kernel's network by.
#include "base/files.h"
#include "collect/system/file_source.h"
#include "collect/system/sources.h"

#define ADAPTERS "/sys/class/infiniband"

enum { BYTES_PER_WORD = 4, BYTES_PER_GIGABIT = 125000000 };

typedef struct {
    char *name;   // as in "mlx5_0:1"
    char *folder; // in ADAPTERS
    uint64_t speed;
} Port;

typedef struct {
    FileSource files;
    GArray *ports;
} RdmaSource;

static uint64_t read_counter(RdmaSource *source, const Port *port, const char *file)
{
    return kernel_number(file_source_read(&source->files, "%s/%s", port->folder, file));
}

// Documentation/ABI/stable/sysfs-class-infiniband has the standard counters. EFA has only its own.
static void record_port(RdmaSource *source, const Port *port, const Tick *tick)
{
    static const struct {
        const char *standard;
        uint64_t factor;
        const char *own;
    } files[LINK_SPEED] = {
        [LINK_RECEIVED_BYTES] = { "counters/port_rcv_data", BYTES_PER_WORD, "hw_counters/rx_bytes" },
        [LINK_RECEIVED_PACKETS] = { "counters/port_rcv_packets", 1, "hw_counters/rx_pkts" },
        [LINK_SENT_BYTES] = { "counters/port_xmit_data", BYTES_PER_WORD, "hw_counters/tx_bytes" },
        [LINK_SENT_PACKETS] = { "counters/port_xmit_packets", 1, "hw_counters/tx_pkts" },
        [LINK_ERRORS] = { "counters/port_rcv_errors", 1 },
        [LINK_DROPS] = { "counters/port_xmit_discards", 1, "hw_counters/rx_drops" },
    };
    uint64_t values[LINK_FIGURES] = { [LINK_SPEED] = port->speed };
    for (int figure = 0; figure < LINK_SPEED; figure++) {
        values[figure] =
            known_times(read_counter(source, port, files[figure].standard), files[figure].factor);
        if (values[figure] == ABSENT && files[figure].own)
            values[figure] = read_counter(source, port, files[figure].own);
    }
    subject_record(file_source_subject(&source->files, FAMILY_RDMA, port->name, "sysfs"), tick, 0, values,
                   LINK_FIGURES);
}

static void poll_ports(Source *base, const Tick *tick)
{
    RdmaSource *source = (RdmaSource *)base;
    ARRAY_FOR_EACH(const Port, port, source->ports)
        record_port(source, port, tick);
}

static void rdma_source_free(Source *base)
{
    GArray *ports = ((RdmaSource *)base)->ports;
    ARRAY_FOR_EACH(Port, port, ports) {
        g_free(port->name);
        g_free(port->folder);
    }
    g_array_unref(ports);
    file_source_free(base);
}

// The file says "100 Gb/sec (4X EDR)".
static uint64_t speed_of(const char *folder)
{
    g_autofree char *rate = file_text("%s/rate", folder);
    double gigabits = rate ? g_ascii_strtod(rate, NULL) : 0;
    return gigabits > 0 ? (uint64_t)(gigabits * BYTES_PER_GIGABIT) : ABSENT;
}

Source *rdma_source_new(const SourceParts *parts, G_GNUC_UNUSED GError **error)
{
    RdmaSource *source = file_source_new(sizeof *source, parts, poll_ports);
    source->files.source.destroy = rdma_source_free;
    source->ports = g_array_new(false, false, sizeof(Port));
    g_autoptr(GPtrArray) adapters = folder_names(ADAPTERS);
    POINTERS_FOR_EACH(const char, adapter, adapters) {
        g_autoptr(GPtrArray) numbers = folder_names(ADAPTERS "/%s/ports", adapter);
        POINTERS_FOR_EACH(const char, number, numbers) {
            Port port = { g_strdup_printf("%s:%s", adapter, number),
                          g_strdup_printf(ADAPTERS "/%s/ports/%s", adapter, number) };
            port.speed = speed_of(port.folder);
            g_array_append_val(source->ports, port);
        }
    }
    return &source->files.source;
}
