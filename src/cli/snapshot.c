// `sonde snapshot`: a copy of the files that describe the machine, under their own paths.
#include "base/files.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/output.h"
#include "cli/terminal.h"

#include <fcntl.h>
#include <glob.h>

#define CPU "sys/devices/system/cpu/cpu[0-9]*/"
#define NODE "sys/devices/system/node/node[0-9]*/"
#define PMU "sys/bus/event_source/devices/*/"

// Only what is named is copied, as serial numbers lie close by: in topology/ppin and in DMI, for two.
static const char *const wanted[] = {
    "proc/{cpuinfo,meminfo}",
    "proc/sys/kernel/{osrelease,nmi_watchdog,numa_balancing,kptr_restrict,perf_event_*}",
    "sys/devices/system/cpu/{online,offline,possible,present,isolated,smt/active,smt/control,types/*/cpu*}",
    CPU "{online,cpu_capacity,regs/identification/midr_el1,cpuidle/state*/name}",
    CPU "topology/{physical_package,die,cluster,core}_id",
    CPU "topology/*_{cpus,siblings}{,_list}",
    CPU "cache/index*/{id,level,type,size,coherency_line_size,number_of_sets,ways_of_associativity}",
    CPU "cache/index*/{physical_line_partition,shared_cpu_map,shared_cpu_list}",
    CPU "cpufreq/{base_frequency,cpuinfo_m*_freq,scaling_m*_freq,scaling_driver,scaling_governor}",
    "sys/devices/system/node/{online,possible,has_*}",
    NODE "{cpumap,cpulist,distance,meminfo,access*/initiators/*_{bandwidth,latency}}",
    PMU "{type,cpus,cpumask,associated_cpus,identifier,perf_event_mux_interval_ms}",
    PMU "{format,events,caps}/*",
    "sys/class/dmi/id/{sys_vendor,product_name,bios_version}",
    "sys/class/hwmon/*/{name,*_label}",
    "sys/class/powercap/*/{name,max_energy_range_uj}",
    "sys/class/thermal/thermal_zone*/type",
    "sys/kernel/mm/transparent_hugepage/enabled",
};

// Of these, only that they are there is kept. Which nodes are near which is told by names alone.
static const char *const marked[] = { "dev/hsmp", NODE "access*/{initiators,targets}/node[0-9]*" };

// clang-format off
static const ParamGroup snapshot_params = { "Snapshot", (const Param[]){
    { "output", 'o', PARAM_TEXT, "DIR", "The folder to make", "sonde-snapshot" },
    { "machine", 0, PARAM_TEXT, "DIR", "Copy from a folder that holds sys/ and proc/, not from this machine" },
    { 0 },
} };
// clang-format on

// Some Arm kernels give the board's serial number in /proc/cpuinfo.
static char *without_serial_number(const char *text)
{
    g_autoptr(GRegex) line =
        g_regex_new("^serial.*\n?", G_REGEX_CASELESS | G_REGEX_MULTILINE | G_REGEX_RAW, 0, NULL);
    return g_regex_replace_literal(line, text, -1, 0, "", 0, NULL);
}

static bool save(const char *folder, const char *name, const char *text, GError **error)
{
    g_autofree char *path = g_build_filename(folder, name, NULL), *parent = g_path_get_dirname(path);
    g_autofree char *cleaned = g_str_has_suffix(name, "/cpuinfo") ? without_serial_number(text) : NULL;
    text = cleaned ? cleaned : text;
    auto_close int fd = g_mkdir_with_parents(parent, 0777) == 0 ? creat(path, 0666) : -1;
    return (fd >= 0 && write_all(fd, text, strlen(text))) || fail_errno(error, "cannot write %s", path);
}

// A file that cannot be read is left out, as Sonde could not have used it either.
static bool copy_matches(const char *root, const char *pattern, bool with_text, const char *folder,
                         GError **error)
{
    g_autoptr(GString) full = g_string_new(NULL);
    for (const char *letter = root; *letter; letter++)
        g_string_append_printf(full, "%s%c", *letter == '/' ? "" : "\\", *letter);
    g_string_append_printf(full, "/%s", pattern);

    glob_t found = { 0 };
    glob(full->str, GLOB_BRACE | GLOB_NOSORT, NULL, &found);
    bool is_saved = true;
    for (size_t i = 0; is_saved && i < found.gl_pathc; i++) {
        g_autofree char *text = NULL;
        if (!with_text || g_file_get_contents(found.gl_pathv[i], &text, NULL, NULL))
            is_saved = save(folder, found.gl_pathv[i] + strlen(root), text ? text : "", error);
    }
    globfree(&found);
    return is_saved;
}

static bool take_snapshot(const char *root, const char *folder, GError **error)
{
    g_autoptr(GPtrArray) names = folder_names("%s", folder);
    if (names->len)
        return fail_usage(error, "%s holds files, which are never overwritten: name another --output",
                          folder);
    for (size_t i = 0; i < G_N_ELEMENTS(wanted); i++)
        if (!copy_matches(root, wanted[i], true, folder, error))
            return false;
    for (size_t i = 0; i < G_N_ELEMENTS(marked); i++)
        if (!copy_matches(root, marked[i], false, folder, error))
            return false;
    return true;
}

int run_snapshot(char **words, GError **error)
{
    g_autoptr(GPtrArray) groups = g_ptr_array_new();
    g_ptr_array_add(groups, (void *)&snapshot_params);
    g_ptr_array_add(groups, (void *)&general_params);
    g_autoptr(Args) args = args_parse(groups, ARGS_OF_REPORT, words, error);
    if (!args)
        return 0;
    if (args_given(args, "help")) {
        print_help("sonde snapshot [OPTIONS] [DIR]",
                   "Save this machine's description, with no host name, address or serial number", groups,
                   ARGS_OF_REPORT, NULL);
        return 0;
    }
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
