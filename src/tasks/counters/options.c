#include "tasks/counters/options.h"

#include "report/render.h"
#include "tasks/target.h"

// clang-format off
#define FORMAT_PARAM { "format", 'f', PARAM_CHOICE, REPORT_FORMATS "|prometheus", \
    "The report's format. By default that of --output-file's ending, or else text" }
#define CONFIG_PARAM { "config", 's', PARAM_TEXT_LIST, "LIST", \
    "Sets of metrics (core, l3, df, umc, hsmp, os) and files that define some: Sonde's, perf's, Intel's or Arm's" }
#define GROUP_PARAM { "group-by", 'G', PARAM_CHOICE, "system|package|numa|node|ccx|cpu", \
    "Sum over these parts of the machine. By default each CPU and PMU stands alone" }
#define MUX_PARAM(name, help) { name, 0, PARAM_TIME, "MS", help, .least = NS_PER_MS, .most = 10 * NS_PER_S, .in_ms = true }

const ParamGroup counters_collect_params = { "As in AMDuProfSys", (const Param[]){
    CONFIG_PARAM,
    { "ini", 'i', PARAM_TEXT, "FILE", "An INI file of events and metrics" },
    { "input-file", 0, PARAM_TEXT, "FILE", "The same", .is_redundant = true },
    { "cpu", 'C', PARAM_NUMBERS, "LIST", "All that runs on these CPUs, as in 0,5-10" },
    { "tid", 't', PARAM_NUMBERS, "LIST", "Running threads" },
    { "no-inherit", 0, PARAM_FLAG, NULL, "Leave out the threads and processes that the target starts" },
    { "affinity", 0, PARAM_NUMBERS, "LIST", "Bind COMMAND to these CPUs" },
    { "delay", 'D', PARAM_TIME, "MS", "Wait this long before counting", .most = TIME_MAX_NS, .in_ms = true },
    { "interval", 'I', PARAM_TIME, "MS", "Store the counts this often, for a time series. Otherwise every second",
      .least = NS_PER_MS, .most = TIME_MAX_NS, .in_ms = true },
    GROUP_PARAM,
    FORMAT_PARAM,
    { "obfuscation", 0, PARAM_FLAG, NULL, "Only collect, from a raw config that 'sonde obfuscate' made" },
    { "collect-raw", 'r', PARAM_TEXT, "FILE", "The same, and names that config", .is_redundant = true },
    MUX_PARAM("mux-interval-core", "As --mux-interval, for the cores alone"),
    MUX_PARAM("mux-interval-l3", "The same for L3"),
    MUX_PARAM("mux-interval-df", "The same for the data fabric"),
    { "system-info", 0, PARAM_FLAG, NULL, "Only describe the machine and its counters" },
    { "enable-irperf", 0, PARAM_FLAG, NULL, "Check that irperf counts: the kernel has switched it on" },
    { "force", 0, PARAM_FLAG, NULL, "Changes nothing: Sonde leaves the NMI watchdog its counter", .is_redundant = true },
    { "use-amd-driver", 0, PARAM_FLAG, NULL, "Changes nothing: Sonde needs no driver", .is_redundant = true },
    { "version", 'v', PARAM_FLAG, NULL, "Show Sonde's version" },
    { 0 },
} };

const ParamGroup counters_report_params = { "As in AMDuProfSys", (const Param[]){
    CONFIG_PARAM,
    { "ini", 0, PARAM_TEXT, "FILE", "An INI file of events and metrics" },
    { "output-file", 'o', PARAM_TEXT, "FILE", "Write the report here, and name each set's CSV file after it" },
    { "interval", 'I', PARAM_TIME, "MS", "The step of a time series, if longer than the recording's",
      .least = NS_PER_MS, .most = TIME_MAX_NS, .in_ms = true },
    { "delay", 'D', PARAM_TIME, "MS", "Report from this time", .most = TIME_MAX_NS, .in_ms = true },
    { "cpu", 'C', PARAM_NUMBERS, "LIST", "Only these CPUs' own counts" },
    GROUP_PARAM,
    FORMAT_PARAM,
    { 0 },
} };

const ParamGroup counters_params = { "Metrics", (const Param[]){
    { "metrics", 'm', PARAM_TEXT_LIST, "LIST", "Metrics by name, or your own, as in core/NotTaken=\"0x4300C2-0x4300C4\"" },
    { "time-series", 'T', PARAM_FLAG, NULL, "Also write each set's time series as CSV, with MIN, MAX and AVG" },
    { "set-precision", 0, PARAM_INTEGER, "N", "Decimals in each set's CSV files and, if given, in the report", "3", .most = 15 },
    { "export-session", 0, PARAM_FLAG, NULL, "Also write DIR.zip, with the recording and a log of what was counted" },
    { "verbose", 'V', PARAM_FLAG, NULL, "Also show each event's count, and every CPU's rows" },
    { "help-all", 0, PARAM_FLAG, NULL, "Show this help" },
    { 0 },
} };
// clang-format on
