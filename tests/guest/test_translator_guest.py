"""The translator and the roofs on AArch64: with NEON alone, and with SVE, signed pointers and BTI."""

import pytest

from harness import ROOT
from lab import ARM, ARM_SIGNING_16K, on
from translated import check_run

VECTORS = {ARM: ("NEON", 128), ARM_SIGNING_16K: ("SVE", 256)}
INSTRUCTIONS_PER_S = 250e6
TRACING, COUNTING = (), ("--no-cache-model",)


@pytest.fixture(scope="module")
def measured():
    return {}


@pytest.fixture
def roofs(measured, sonde, machine):
    if machine not in measured:
        measured[machine] = sonde.record("roofline", "--roofs-only")
    return measured[machine]


@pytest.fixture
def count(sonde, roofs):
    """The report of a command that behaves as without Sonde, and whose counts are exact."""
    def run(*command, options=COUNTING):
        alone = sonde.execute([str(word) for word in command])
        report = sonde.record("roofline", "--method", "translator", "--roofs", roofs.recording, *options,
                              "--", *command, status=alone.returncode)
        assert report.process.stdout == alone.stdout
        check_run(report, report.process.stdout, report.process.stderr)
        return report
    return run


@on(ARM, ARM_SIGNING_16K)
def test_roofs_follow_from_the_emulators_pace(roofs, machine):
    """Each instruction takes the same time, and 48 of the 50 in a kernel's loop do arithmetic."""
    name, bits = VECTORS[machine]
    flops = {"fp64_scalar": 1, "fp64_vector": bits / 64, "fp64": bits / 32,
             "fp32_scalar": 1, "fp32_vector": bits / 32, "fp32": bits / 16}
    for roof, each in flops.items():
        row = roofs.row("roofs", roof=roof)
        assert row["per_s"] == pytest.approx(each * INSTRUCTIONS_PER_S * 48 / 50, rel=0.05), roof
        assert row["instructions"] == ("scalar" if each == 1 else name)


@pytest.mark.parametrize("machine, options", [(ARM, COUNTING), (ARM_SIGNING_16K, COUNTING),
                                              (ARM_SIGNING_16K, TRACING)], ids=["neon", "sve", "tracing"])
def test_hazards_and_roof_kernels(count, guest_program, machine, options):
    kernels = (ROOT / "build-aarch64/src/collect/roofs").glob("libkernels-*.a")
    hazards = guest_program("aarch64/hazards.c", "aarch64/hazards.S", "aarch64/roof_kernels.c", "-O3",
                            "-mno-outline-atomics", f"-I{ROOT}/src", *sorted(kernels), "-lm")
    report = count(hazards, options=options)
    output = report.process.stdout
    assert "contexts 1 0" in output
    assert ("signed 6" in output) == ("sve 8 32" in output) == (machine == ARM_SIGNING_16K)
    assert report.row("functions", function="doubles_fused")["vector_bits"] == VECTORS[machine][1]
    assert report.facts["masked_share"] == 0


@on(ARM_SIGNING_16K)
def test_threads_signals_jumps_children_plugins_and_exceptions(count, guest_program, program):
    signed = "-mbranch-protection=standard"
    plugins = [guest_program("translated_plugin.c", "-shared", "-fPIC", f"-DNAME=in_plugin_{n}",
                             f"-DTIMES={n}") for n in (1, 2)]
    count(guest_program("translated.c", signed, "-rdynamic", "-no-pie", "-fno-pie"), *plugins)
    count(program("translated.cpp", signed, "-fnon-call-exceptions", compiler="aarch64-linux-gnu-g++"))


@on(ARM_SIGNING_16K)
def test_every_form_of_address_is_traced(sonde, guest_program):
    addresses = guest_program("aarch64/addresses.c")
    report = sonde.record("miss", "--caches", "32K:8,256K:8,4M:16", "--", addresses)
    for form in "offset before after shifted signed_index unsigned_index vectors elements".split():
        line = report.row("lines", function=form, object=f"{form}_data")
        assert (line["accesses"], line["l1_miss_ratio"], line["stride_bytes"]) == (4 * 2048, 1, 64)
