// `sonde obfuscate`.
#include "cli/commands.h"
#include "tasks/counters/counters.h"

// clang-format off
static const ParamGroup obfuscate_params = { "Config", (const Param[]){
    { "config", 's', PARAM_TEXT_LIST, "LIST", "The full config: files and sets, as for 'sonde counters'" },
    { "metrics", 'm', PARAM_TEXT_LIST, "LIST", "Metrics by name, or your own" },
    { "cpu-model", 0, PARAM_TEXT, "NAME", "The CPU that it will count on, if not this one's" },
    { "output-file", 'o', PARAM_TEXT, "FILE", "Write the raw config to this new file, and not to standard output" },
    { 0 },
} };
// clang-format on

static const char examples[] = "  sonde obfuscate --config full.yaml -o raw.json\n"
                               "  sonde collect --obfuscation --config raw.json -a -d 5 -o run\n"
                               "  sonde report -i run --config full.yaml\n";

static bool write_config(const json_t *config, const char *path, GError **error)
{
    // The full config must not be lost to a slip of the hand.
    g_autoptr(FILE) file = path ? fopen(path, "wxe") : NULL;
    FILE *out = path ? file : stdout;
    return (out && json_dumpf(config, out, JSON_INDENT(1)) == 0 && fputc('\n', out) != EOF &&
            fflush(out) == 0) ||
           fail_errno(error, "cannot write %s", path ? path : "the config");
}

static int run_obfuscate(const Request *request, GError **error)
{
    const Args *args = request->args;
    g_autoptr(Machine) machine = machine_read(NULL, error);
    g_autoptr(json_t) config = machine ? counters_raw_config(args, machine, error) : NULL;
    if (config)
        write_config(config, args_is(args, "output-file", "-") ? NULL : args_text(args, "output-file"),
                     error);
    return 0;
}

const Command obfuscate_command = {
    .name = "obfuscate",
    .summary = "Make a config that collects without telling names or formulas",
    .description = "Make a raw config: one with encodings, but no names or formulas",
    .usage = "--config FULL [-o RAW]",
    .examples = examples,
    .kind = ARGS_OF_REPORT,
    .takes_only_options = true,
    .own = &obfuscate_params,
    .run = run_obfuscate,
};
