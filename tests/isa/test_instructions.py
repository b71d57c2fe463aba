"""Sonde's decoders agree with objdump.

SONDE_LIBRARIES names more ELF files of either machine to compare whole, with spaces between them.
"""

import os
import random
import subprocess
from pathlib import Path

import pytest

import aarch64_text
import listing
import x86_64_text

EM_AARCH64 = 183
# What compilers seldom write, and the C library lacks.
RARE_X86_64 = """
    .intel_syntax noprefix
    vgatherqps xmm1, [rax+xmm2*4], xmm3; vgatherdpd zmm1{k3}, [rbx+ymm2*8+16]
    vpscatterqd [r9+zmm4*4]{k1}, ymm0
    vmaskmovpd [rax], ymm3, ymm4; vpmaskmovd xmm1, xmm2, [rdi]; vcompresspd [rax]{k2}, zmm1
    vaddph zmm1{k1}{z}, zmm2, [rax]{1to32}; vfnmsub213sh xmm1, xmm2, [rcx]
    vfmaddsubpd ymm1, ymm2, [rax], ymm3
    haddps xmm1, [rax]; vdpps ymm1, ymm2, ymm3, 255; vrsqrt14sd xmm1{k7}, xmm2, xmm3; fimul dword ptr [rax]
    rep movsb; repe cmpsq; lock cmpxchg16b [r13]; xchg [rsi], ax; push qword ptr [rsp+8]; call [rax+r15*8]
    mov eax, [ebx+ecx*2-4]; mov rax, gs:[rcx]; movabs al, [0x1122334455667788]
    prefetchw [rax]; loop .; ret 8
"""


@pytest.fixture
def compare(build_folder):
    def check(machine, lines):
        text = aarch64_text if machine == "aarch64" else x86_64_text
        wrong, seen = listing.compare(build_folder / "tests/isa/describe", machine, aarch64_text.SVE_BYTES,
                                      lines, text.facts)
        assert not wrong, "\n".join(wrong[:20])
        return seen

    return check


@pytest.mark.parametrize("library", ["/usr/lib/x86_64-linux-gnu/libmvec.so.1",
                                     "/usr/aarch64-linux-gnu/lib/libm.so.6",
                                     *os.environ.get("SONDE_LIBRARIES", "").split()])
def test_whole_library(compare, library):
    is_arm = Path(library).read_bytes()[18] == EM_AARCH64
    seen = compare("aarch64", aarch64_text.lines_of(library)) if is_arm else \
        compare("x86-64", x86_64_text.lines_of(library))
    print(library, dict(seen))
    assert min(seen[name] for name in ("arithmetic", "target", "registers", "value")) > 10


def test_rare_x86_64_instructions(compare, folder):
    subprocess.run(["as", "-o", folder / "rare.o"], input=RARE_X86_64, text=True, check=True)
    seen = compare("x86-64", x86_64_text.lines_of(folder / "rare.o"))
    assert (seen["length"], seen["arithmetic"], seen["mask"]) == (25, 7, 5)


def test_random_aarch64_words(compare, folder):
    """A quarter of all words are SVE's or NEON's, which no library covers."""
    (folder / "words").write_bytes(random.Random(1).randbytes(4 * 60_000))
    seen = compare("aarch64", aarch64_text.lines_of(folder / "words", "-D", "-bbinary", "-maarch64"))
    assert min(seen[name] for name in ("arithmetic", "access", "mask", "atomicity", "value")) > 300
