// Lists of events, as given to --event, on a machine with two types of core.
#include "../unit/fake_machine.h"
#include "fuzz.h"

#include "machine/event.h"

static Scratch *root;

static void remove_root(void)
{
    scratch_free(root);
}

void fuzz_one(const uint8_t *bytes, size_t size)
{
    static Machine *machine;
    if (!machine) {
        machine = fake_machine(root = scratch_new(), hybrid_files);
        atexit(remove_root);
    }
    g_autofree char *text = g_strndup((const char *)bytes, size);
    g_autoptr(GPtrArray) names = event_split_list(text);
    POINTERS_FOR_EACH(const char, name, names) {
        g_autoptr(GError) error = NULL;
        g_autoptr(Event) event = event_parse(machine, name, &error);
        g_assert_true(!event != !error);
        if (event)
            g_assert_true(event_code_for_cpu(event, 0) || event_code_for_cpu(event, 4));
    }
}

void fuzz_make_seeds(void)
{
    fuzz_seed_text("cycles:upp,LLC-load-misses,page-faults:k,r0x1a2,mem-loads");
    fuzz_seed_text(
        "cpu_core/event=0x3c,umask=1,edge,config2=7/u,cpu_atom/mem-loads,ldlat=30/,uncore_imc_0/r4/");
}
