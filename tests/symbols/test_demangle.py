import re

import pytest

from witness import run


def demangled(lookup, mode, names):
    return run(lookup, mode, input="".join(f"{name}\n" for name in names)).splitlines()


@pytest.mark.parametrize("linkage_name, name, signature", [
    ("a", "a", "a"),
    ("_start", "_start", "_start"),
    ("_Z9cut", "_Z9cut", "_Z9cut"),
    ("__libc_MOD_", "__libc_MOD_", "__libc_MOD_"),
    ("_ZN12_GLOBAL__N_14stepEi", "(anonymous namespace)::step", "(anonymous namespace)::step(int)"),
    ("_Z4stepi.isra.0.cold", "step.isra.0.cold", "step(int).isra.0.cold"),
    ("_Z4stepi@plt", "step@plt", "step(int)@plt"),
    ("_Z3maxIiET_S0_S0_", "max<int>", "max<int>(int, int)"),
    ("__heat_flow_MOD_step._omp_fn.0", "heat_flow::step._omp_fn.0", "heat_flow::step._omp_fn.0"),
    ("_QMheatPstep", "heat::step", "heat::step"),
    ("_ZN3app4step17h0123456789abcdefE.llvm.123", "app::step", "app::step"),
])
def test_names(lookup, linkage_name, name, signature):
    assert demangled(lookup, "name", [linkage_name]) == [name]
    assert demangled(lookup, "signature", [linkage_name]) == [signature]


def test_the_cxx_library_reads_as_in_cxxfilt(lookup):
    library = run("g++", "-print-file-name=libstdc++.so.6").strip()
    names = re.findall(r" [TW] (_Z\w+)", run("nm", "--dynamic", library))
    assert len(names) > 1000
    expected = run("c++filt", "--no-params", "--no-verbose", input="\n".join(names)).splitlines()
    assert demangled(lookup, "name", names) == expected


def test_a_long_name_is_not_cut(lookup):
    parts = [f"level{number:04}" for number in range(500)]
    name = "_ZN" + "".join(f"9{part}" for part in parts) + "Ev"
    assert demangled(lookup, "name", [name]) == ["::".join(parts)]


def test_a_name_that_doubles_at_each_step_stays_mangled(lookup):
    digits = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"
    name = "_Z1f1pIiiE" + "".join(f"S_IS{digit}_S{digit}_E" for digit in digits)
    assert demangled(lookup, "signature", [name[:30], name]) == [
        "f(p<int, int>, p<p<int, int>, p<int, int> >, p<p<p<int, int>, p<int, int> >, "
        "p<p<int, int>, p<int, int> > >)", name]
