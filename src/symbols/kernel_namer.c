#include "symbols/kernel_namer.h"

#include "base/common.h"

#include <linux/bpf.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>

// Numbers that older headers have no names for.
enum {
    COMMAND_FREEZE = 22,
    PROGRAM_RAW_TRACEPOINT = 17,
    MAP_READ_ONLY_TO_PROGRAM = 1 << 7,
    SOURCE_MAP_VALUE = 2,
    HELPER_SNPRINTF = 165,
};

typedef struct {
    uint64_t address;
    char text[632]; // as in "ext4_readdir+0x1c/0x9f0 [ext4]"
} Query;

struct KernelNamer {
    int format; // a map that holds the format string
    int query;  // a map that holds a Query
    int program;
    Query answer;
};

static int bpf(int command, union bpf_attr *attribute)
{
    return (int)syscall(SYS_bpf, command, attribute, sizeof *attribute);
}

// The kernel wants every unused byte of the union to be 0, which an initialiser does not promise.
#define ATTRIBUTE(name)  \
    union bpf_attr name; \
    memset(&name, 0, sizeof name)

static int make_map(uint32_t value_size, uint32_t flags)
{
    ATTRIBUTE(map);
    map.map_type = BPF_MAP_TYPE_ARRAY;
    map.key_size = sizeof(uint32_t);
    map.value_size = value_size;
    map.max_entries = 1;
    map.map_flags = flags;
    return bpf(BPF_MAP_CREATE, &map);
}

// `value` is NULL for a command on the map as a whole.
static bool use_map(int command, int map, void *value)
{
    uint32_t key = 0;
    ATTRIBUTE(use);
    use.map_fd = (uint32_t)map;
    use.key = value ? (uintptr_t)&key : 0;
    use.value = (uintptr_t)value;
    return bpf(command, &use) == 0;
}

// snprintf(query.text, sizeof query.text, format, query.address)
static int load_program(const KernelNamer *namer)
{
#define POINT_AT(target, map, offset)                                      \
    { BPF_LD | BPF_DW | BPF_IMM, target, SOURCE_MAP_VALUE, .imm = (map) }, \
    {                                                                      \
        .imm = (offset)                                                    \
    }
#define SET(target, number)                                  \
    {                                                        \
        BPF_ALU64 | BPF_MOV | BPF_K, target, .imm = (number) \
    }
    const struct bpf_insn instructions[] = {
        POINT_AT(BPF_REG_1, namer->query, offsetof(Query, text)),
        SET(BPF_REG_2, sizeof namer->answer.text),
        POINT_AT(BPF_REG_3, namer->format, 0),
        POINT_AT(BPF_REG_4, namer->query, offsetof(Query, address)),
        SET(BPF_REG_5, sizeof namer->answer.address),
        { BPF_JMP | BPF_CALL, .imm = HELPER_SNPRINTF },
        { BPF_JMP | BPF_EXIT },
    };
    ATTRIBUTE(load);
    load.prog_type = PROGRAM_RAW_TRACEPOINT;
    load.insns = (uintptr_t)instructions;
    load.insn_cnt = G_N_ELEMENTS(instructions);
    // The helper asks for this, and these few instructions are offered under either licence.
    load.license = (uintptr_t) "Dual MIT/GPL";
    return bpf(BPF_PROG_LOAD, &load);
}

static bool ask(KernelNamer *namer, uint64_t address)
{
    ATTRIBUTE(run);
    run.test.prog_fd = (uint32_t)namer->program;
    namer->answer = (Query){ address };
    return use_map(BPF_MAP_UPDATE_ELEM, namer->query, &namer->answer) && bpf(BPF_PROG_TEST_RUN, &run) == 0 &&
           use_map(BPF_MAP_LOOKUP_ELEM, namer->query, &namer->answer);
}

KernelNamer *kernel_namer_new(void)
{
    char format[8] = "%pS";
    KernelNamer *namer = g_new0(KernelNamer, 1);
    namer->format = make_map(sizeof format, MAP_READ_ONLY_TO_PROGRAM);
    namer->query = make_map(sizeof(Query), 0);
    bool has_format =
        use_map(BPF_MAP_UPDATE_ELEM, namer->format, format) && use_map(COMMAND_FREEZE, namer->format, NULL);
    namer->program = has_format ? load_program(namer) : -1;
    if (namer->program < 0 || !ask(namer, 0))
        g_clear_pointer(&namer, kernel_namer_free);
    return namer;
}

void kernel_namer_free(KernelNamer *namer)
{
    close_descriptor(&namer->program);
    close_descriptor(&namer->query);
    close_descriptor(&namer->format);
    g_free(namer);
}

bool kernel_namer_find(KernelNamer *namer, uint64_t address, Symbol *symbol, const char **module)
{
    char *name = namer->answer.text, *at = ask(namer, address) ? strchr(name, '+') : NULL;
    if (!at)
        return false;
    *at = '\0';
    *symbol = (Symbol){ name, address - strtoull(at + 1, &at, 16) };
    symbol->size = *at == '/' ? strtoull(at + 1, &at, 16) : 0;
    *module = g_str_has_prefix(at, " [") ? at + 1 : NULL;
    return symbol->size;
}
