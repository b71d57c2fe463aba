// `sonde snapshot`: a copy of the files that describe the machine, under their own paths.
#include "base/files.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/terminal.h"

#include <fcntl.h>
#include <glob.h>

#define CPUS "sys/devices/system/cpu/"
#define HWMON "sys/class/hwmon/*/{,device/}"
#define ZONE "sys/class/thermal/thermal_zone*/"
#define CPU CPUS "cpu[0-9]*/"
#define NODE "sys/devices/system/node/node[0-9]*/"
#define PMU "sys/bus/event_source/devices/*/"

// Only what is named is copied, as serial numbers lie close by: in topology/ppin and in DMI, for two.
static const char *const texts[] = {
    "proc/{cpuinfo,meminfo}",
    "proc/sys/kernel/{osrelease,nmi_watchdog,numa_balancing,kptr_restrict,perf_event_*}",
    CPUS "{online,offline,possible,present,isolated,smt/active,smt/control,types/*/cpu*}",
    CPUS "{cpufreq/boost,intel_pstate/no_turbo,intel_uncore_frequency/*/package_id}",
    CPU "acpi_cppc/{feedback_ctrs,nominal_freq,nominal_perf,reference_perf}",
    CPU "{online,cpu_capacity,regs/identification/midr_el1,cpuidle/state*/name}",
    CPU "topology/{physical_package,die,cluster,core}_id",
    CPU "topology/*_{cpus,siblings}{,_list}",
    CPU "cache/index*/{id,level,type,size,coherency_line_size,number_of_sets,ways_of_associativity}",
    CPU "cache/index*/{physical_line_partition,shared_cpu_map,shared_cpu_list}",
    CPU "cpufreq/{base_frequency,cpuinfo_m*_freq,scaling_{m*_freq,driver,governor},energy_*_preference}",
    "sys/devices/system/node/{online,possible,has_*}",
    NODE "{cpumap,cpulist,distance,meminfo,access*/initiators/*_{bandwidth,latency}}",
    PMU "{type,cpus,cpumask,associated_cpus,identifier,perf_event_mux_interval_ms}",
    PMU "{format,events,caps}/*",
    "sys/class/dmi/id/{sys_vendor,product_name,bios_version}",
    "sys/firmware/devicetree/base/{,hypervisor/}compatible",
    HWMON "{name,temp*_label,power*_label,power*_oem_info}",
    "sys/class/powercap/*/{name,max_energy_range_uj,constraint_0_power_limit_uw}",
    ZONE "{type,trip_point_*_type}",
    "sys/kernel/mm/transparent_hugepage/enabled",
    NULL,
};

// These are kept as empty files: a plan needs only their names, and to read a sensor may wake its device.
static const char *const names_only[] = {
    "dev/hsmp",
    NODE "access*/{initiators,targets}/node[0-9]*",
    CPU "{cpufreq/scaling_cur_freq,cpuidle/state*/time,thermal_throttle/*_throttle_count}",
    CPUS "intel_uncore_frequency/*/current_freq_khz",
    HWMON "{temp,power}*_{input,average,crit}",
    "sys/class/powercap/*/energy_uj",
    ZONE "{temp,trip_point_*_temp}",
    NULL,
};

// The names of their devices tell which socket each sensor is of.
static const char *const links[] = { "sys/class/hwmon/*/device", NULL };

// clang-format off
static const ParamGroup snapshot_params = { "Snapshot", (const Param[]){
    { "output", 'o', PARAM_TEXT, "DIR", "The folder to make", "sonde-snapshot" },
    { "machine", 0, PARAM_TEXT, "DIR", "Copy from a folder that holds sys/ and proc/, not from this machine" },
    { 0 },
} };
// clang-format on

typedef struct {
    const char *root;
    const char *folder;
    GRegex *secrets;
} Copier;

// `name` is the file's path under the root. What cannot be read is left out.
typedef bool Keeper(const Copier *copier, const char *source, const char *name, GError **error);

static char *without_secrets(const Copier *copier, const char *text)
{
    return g_regex_replace_literal(copier->secrets, text, -1, 0, "", 0, NULL);
}

static bool save(const Copier *copier, const char *name, const char *text, GError **error)
{
    g_autofree char *path = g_build_filename(copier->folder, name, NULL), *parent = g_path_get_dirname(path);
    g_autofree char *cleaned = without_secrets(copier, text);
    auto_close int fd = g_mkdir_with_parents(parent, 0777) == 0 ? creat(path, 0666) : -1;
    return (fd >= 0 && write_all(fd, cleaned, strlen(cleaned))) || fail_errno(error, "cannot write %s", path);
}

static bool keep_text(const Copier *copier, const char *source, const char *name, GError **error)
{
    g_autofree char *text = NULL;
    return !g_file_get_contents(source, &text, NULL, NULL) || save(copier, name, text, error);
}

static bool keep_name(const Copier *copier, G_GNUC_UNUSED const char *source, const char *name,
                      GError **error)
{
    return save(copier, name, "", error);
}

// The link leads to a folder beside it, with the name of the original's target.
static bool keep_link(const Copier *copier, const char *source, const char *name, GError **error)
{
    g_autofree char *target = g_file_read_link(source, NULL);
    if (!target)
        return true;
    g_autofree char *own = without_secrets(copier, text_basename(target));
    g_autofree char *path = g_build_filename(copier->folder, name, NULL), *parent = g_path_get_dirname(path);
    g_autofree char *beside = g_build_filename(parent, own, NULL);
    return (g_mkdir_with_parents(beside, 0777) == 0 && (symlink(own, path) == 0 || errno == EEXIST)) ||
           fail_errno(error, "cannot write %s", path);
}

static bool keep_matches(const Copier *copier, const char *const *patterns, Keeper *keep, GError **error)
{
    g_autoptr(GString) root = g_string_new(NULL);
    for (const char *letter = copier->root; *letter; letter++)
        g_string_append_printf(root, "%s%c", *letter == '/' ? "" : "\\", *letter);

    bool is_kept = true;
    for (; is_kept && *patterns; patterns++) {
        g_autofree char *pattern = g_strconcat(root->str, "/", *patterns, NULL);
        glob_t found = { 0 };
        glob(pattern, GLOB_BRACE | GLOB_NOSORT, NULL, &found);
        for (size_t i = 0; is_kept && i < found.gl_pathc; i++)
            is_kept = keep(copier, found.gl_pathv[i], found.gl_pathv[i] + strlen(copier->root), error);
        globfree(&found);
    }
    return is_kept;
}

static bool take_snapshot(const char *root, const char *folder, GError **error)
{
    g_autoptr(GPtrArray) names = folder_names("%s", folder);
    if (names->len)
        return fail_usage(error, "%s holds files, which are never overwritten: name another --output",
                          folder);
    // Some Arm kernels give a serial number in cpuinfo, and some sensors are named by a network address.
    g_autoptr(GRegex) secrets = g_regex_new("^serial\\s*:.*\n?|([0-9a-f]{2}[:_]){5,}[0-9a-f]{2}",
                                            G_REGEX_CASELESS | G_REGEX_MULTILINE | G_REGEX_RAW, 0, NULL);
    Copier copier = { root, folder, secrets };
    return keep_matches(&copier, links, keep_link, error) && keep_matches(&copier, texts, keep_text, error) &&
           keep_matches(&copier, names_only, keep_name, error);
}

static int run_snapshot(const Request *request, GError **error)
{
    const Args *args = request->args;
    char **rest = args_rest(args);
    if (g_strv_length(rest) + args_given(args, "output") > 1)
        return fail_usage(error, "name one folder for the snapshot");
    const char *folder = *rest ? *rest : args_text(args, "output");
    if (!*folder)
        return fail_usage(error, "the folder's name is empty");

    g_autoptr(Machine) machine = machine_read(args_text(args, "machine"), error);
    if (!machine || !take_snapshot(machine->root, folder, error))
        return 0;
    g_autofree char *quoted = text_command_line((const char *const[]){ folder, NULL });
    say(args, LEVEL_INFO, "saved in %s; to plan for it anywhere: sonde TASK --dry-run --machine %s", quoted,
        quoted);
    return 0;
}

const Command snapshot_command = {
    .name = "snapshot",
    .summary = "Save a description of this machine, for --machine and for bug reports",
    .description = "Save this machine's description, with no host name, address or serial number",
    .usage = "[OPTIONS] [DIR]",
    .kind = ARGS_OF_REPORT,
    .own = &snapshot_params,
    .run = run_snapshot,
};
