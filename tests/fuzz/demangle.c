#include "fuzz.h"

#include "base/demangle.h"

void fuzz_one(const uint8_t *bytes, size_t size)
{
    g_autofree char *linkage_name = g_strndup((const char *)bytes, size);
    g_autofree char *name = demangle_name(linkage_name);
    g_autofree char *signature = demangle_signature(linkage_name);
    if (*linkage_name != '_')
        g_assert_cmpstr(name, ==, linkage_name);
    fuzz_use_text(name);
    fuzz_use_text(signature);
}

void fuzz_make_seeds(void)
{
    fuzz_seed_text("_ZNSt6vectorIiSaIiEE9push_backERKi.constprop.0");
    fuzz_seed_text("_ZNSt17_Function_handlerIFviEZ4mainEUliE_E9_M_invokeERKSt9_Any_dataOi@plt");
    fuzz_seed_text("_ZN4core3ptr13drop_in_place17h0123456789abcdefE");
    fuzz_seed_text("_RINvNtCs1234_4core3mem4swapNtNtCs5678_5alloc6string6StringEB2_");
    fuzz_seed_text("__solver_MOD_step._omp_fn.0");
    fuzz_seed_text("_QMsolverPstep");
}
