#include "machine/machine.h"

#include "base/files.h"
#include "base/parse.h"
#include "base/text.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>

static const char pmu_folder[] = "sys/bus/event_source/devices";

// Only the first CPU's part: an old x86 kernel interrupts each CPU that it describes.
static char *read_first_cpu_info(const char *root)
{
    g_autofree char *path = g_strconcat(root, "/proc/cpuinfo", NULL);
    auto_close int fd = open(path, O_RDONLY | O_CLOEXEC);
    char text[4096];
    ssize_t size = fd < 0 ? 0 : read(fd, text, sizeof text);
    return g_strndup(text, (size_t)MAX(size, 0));
}

static char *arm_model_name(const char *cpu_info)
{
    static const struct {
        uint64_t implementer, part;
        const char *name;
    } known[] = {
        { 0x48, 0xd01, "Kunpeng 920" }, { 0x48, 0xd02, "Kunpeng 920B" }, { 0x41, 0xd0c, "Neoverse N1" },
        { 0x41, 0xd49, "Neoverse N2" }, { 0x41, 0xd8e, "Neoverse N3" },  { 0x41, 0xd40, "Neoverse V1" },
        { 0x41, 0xd4f, "Neoverse V2" }, { 0x41, 0xd84, "Neoverse V3" },  { 0x6d, 0xd49, "Cobalt 100" },
    };
    g_autofree char *implementer_text = text_field(cpu_info, "CPU implementer");
    g_autofree char *part_text = text_field(cpu_info, "CPU part");
    uint64_t implementer, part;
    if (!implementer_text || !part_text || !parse_integer(implementer_text, &implementer) ||
        !parse_integer(part_text, &part))
        return NULL;

    for (size_t i = 0; i < G_N_ELEMENTS(known); i++)
        if (known[i].implementer == implementer && known[i].part == part)
            return g_strdup(known[i].name);
    return g_strdup_printf("Arm implementer %s, part %s", implementer_text, part_text);
}

static int number_field(const char *cpu_info, const char *key)
{
    g_autofree char *text = text_field(cpu_info, key);
    uint64_t number;
    return text && parse_integer(text, &number) && number <= UINT16_MAX ? (int)number : 0;
}

static void read_model_numbers(Machine *machine, const char *cpu_info)
{
    machine->vendor = text_field(cpu_info, "CPU implementer");
    if (machine->vendor) {
        machine->model = number_field(cpu_info, "CPU part");
        machine->revision =
            16 * number_field(cpu_info, "CPU variant") + number_field(cpu_info, "CPU revision");
        return;
    }
    machine->vendor = text_field(cpu_info, "vendor_id");
    machine->family = number_field(cpu_info, "cpu family");
    machine->model = number_field(cpu_info, "model");
    machine->revision = number_field(cpu_info, "stepping");
}

// An Arm CPU has no flag for it, and only root may read that of SMBIOS. Any user can read the firmware's
// names.
static bool firmware_is_virtual(const char *root)
{
    // clang-format off
    static const char *const names[] = {
        "KVM*", "QEMU*", "OpenStack*", "KubeVirt*", "VMware*", "VirtualBox*", "Xen*", "BHYVE*", "Parallels*",
        "Virtual Machine", "Apple Virtualization*", "Amazon EC2", "Google Compute Engine", "Alibaba Cloud ECS", NULL };
    // clang-format on
    g_autofree char *vendor = file_text("%s/sys/class/dmi/id/sys_vendor", root);
    g_autofree char *product = file_text("%s/sys/class/dmi/id/product_name", root);
    if (text_matches_any(vendor, names) || text_matches_any(product, names))
        return !product || !strstr(product, ".metal");
    g_autofree char *board = file_text("%s/sys/firmware/devicetree/base/compatible", root);
    g_autofree char *hypervisor = file_text("%s/sys/firmware/devicetree/base/hypervisor/compatible", root);
    return hypervisor || g_strcmp0(board, "linux,dummy-virt") == 0;
}

static void read_identity(Machine *machine)
{
    g_autofree char *cpu_info = read_first_cpu_info(machine->root);
    machine->cpu_model = arm_model_name(cpu_info);
    machine->architecture = g_strdup(machine->cpu_model ? "aarch64" : "x86_64");
    if (!machine->cpu_model)
        machine->cpu_model = text_field(cpu_info, "model name");
    read_model_numbers(machine, cpu_info);

    struct utsname name;
    if (!*machine->root && uname(&name) == 0) {
        g_free(machine->architecture);
        machine->architecture = g_strdup(name.machine);
    }
    machine->is_virtual = g_str_equal(machine->architecture, "aarch64")
                              ? firmware_is_virtual(machine->root)
                              : strstr(cpu_info, " hypervisor") != NULL;
    machine->host = file_text("%s/proc/sys/kernel/hostname", machine->root);
    machine->kernel = file_text("%s/proc/sys/kernel/osrelease", machine->root);
}

static GArray *read_online_cpus(const char *root)
{
    g_autofree char *online = file_text("%s/sys/devices/system/cpu/online", root);
    if (online)
        return parse_number_list(online);

    // Without that file, each CPU says for itself; one that cannot be taken offline says nothing.
    g_autoptr(GString) list = g_string_new(NULL);
    g_autoptr(GPtrArray) names = folder_names("%s/sys/devices/system/cpu", root);
    POINTERS_FOR_EACH(const char, name, names) {
        if (!g_str_has_prefix(name, "cpu") || !g_ascii_isdigit(name[3]))
            continue;
        g_autofree char *state = file_text("%s/sys/devices/system/cpu/%s/online", root, name);
        if (g_strcmp0(state, "0") != 0)
            g_string_append_printf(list, "%s,", name + 3);
    }
    // A sandbox may have no /sys at all.
    if (!list->len && !*root)
        g_string_printf(list, "0-%ld", sysconf(_SC_NPROCESSORS_CONF) - 1);
    return parse_number_list(list->str);
}

static void pmu_free(void *pointer)
{
    Pmu *pmu = pointer;
    g_array_unref(pmu->cpus);
    json_decref(pmu->format);
    g_free(pmu->path);
    g_free(pmu->name);
    g_free(pmu);
}

static void read_pmu(Machine *machine, const char *name)
{
    g_autofree char *path = g_strdup_printf("%s/%s/%s", machine->root, pmu_folder, name);
    g_autofree char *type_text = file_text("%s/type", path);
    uint64_t type;
    if (!type_text || !parse_integer(type_text, &type))
        return;

    // Core PMUs of Arm and of hybrid Intel parts list their CPUs in `cpus`, uncore PMUs in `cpumask`.
    g_autofree char *core_cpus = file_text("%s/cpus", path);
    g_autofree char *mask = core_cpus ? NULL : file_text("%s/cpumask", path);
    const char *list = core_cpus ? core_cpus : mask;
    g_autoptr(GArray) listed = list ? parse_number_list(list) : NULL;

    Pmu *pmu = g_new(Pmu, 1);
    *pmu = (Pmu){
        .name = g_strdup(name),
        .type = (uint32_t)type,
        .cpus = g_array_new(false, false, sizeof(int)),
        .is_core = core_cpus || g_str_equal(name, "cpu"),
        .has_cpumask = mask,
        .path = g_steal_pointer(&path),
        .format = json_object(),
    };
    ARRAY_FOR_EACH(const int, cpu, machine->cpus)
        if (!list || (listed && number_list_contains(listed, *cpu)))
            g_array_append_val(pmu->cpus, *cpu);
    g_ptr_array_add(machine->pmus, pmu);
}

static int read_setting(const Machine *machine, const char *name, int fallback)
{
    g_autofree char *text = file_text("%s/proc/sys/kernel/%s", machine->root, name);
    return text ? (int)strtol(text, NULL, 10) : fallback;
}

Machine *machine_read(const char *root, GError **error)
{
    g_autoptr(Machine) machine = g_new0(Machine, 1);
    machine->root = g_strdup(root ? root : "");
    machine->pmus = g_ptr_array_new_with_free_func(pmu_free);
    machine->cpus = read_online_cpus(machine->root);
    if (!machine->cpus) {
        fail(error, "no CPUs are listed in %s/sys/devices/system/cpu", machine->root);
        return NULL;
    }

    read_identity(machine);
    g_autoptr(GPtrArray) names = folder_names("%s/%s", machine->root, pmu_folder);
    POINTERS_FOR_EACH(const char, name, names)
        read_pmu(machine, name);

    machine->paranoid = read_setting(machine, "perf_event_paranoid", 2);
    machine->has_watchdog = read_setting(machine, "nmi_watchdog", 0);
    machine->max_sample_rate = read_setting(machine, "perf_event_max_sample_rate", 100000);
    machine->can = (Abilities){
        .cycles_errno = machine_has_core_pmu(machine) ? 0 : ENOENT,
        .kernel = true,
        .cpu_wide = true,
        .kernel_symbols = true,
        .tracepoints = true,
    };
    return g_steal_pointer(&machine);
}

void machine_free(Machine *machine)
{
    g_clear_pointer(&machine->cpus, g_array_unref);
    g_ptr_array_unref(machine->pmus);
    g_free(machine->root);
    g_free(machine->host);
    g_free(machine->kernel);
    g_free(machine->architecture);
    g_free(machine->cpu_model);
    g_free(machine->vendor);
    g_free(machine);
}

const Pmu *machine_find_pmu(const Machine *machine, const char *name)
{
    POINTERS_FOR_EACH(const Pmu, pmu, machine->pmus)
        if (g_ascii_strcasecmp(pmu->name, name) == 0)
            return pmu;
    return NULL;
}

bool machine_has_core_pmu(const Machine *machine)
{
    POINTERS_FOR_EACH(const Pmu, pmu, machine->pmus)
        if (pmu->is_core)
            return true;
    return false;
}

json_t *machine_to_json(const Machine *machine)
{
    g_autofree char *cpus = number_list_to_text(machine->cpus);
    return json_pack("{so so so so ss sb}", "host", document_text(machine->host), "kernel",
                     document_text(machine->kernel), "architecture", document_text(machine->architecture),
                     "cpu_model", document_text(machine->cpu_model), "cpus", cpus, "virtual",
                     machine->is_virtual);
}
