"""Prints the initialisers of an array of system calls' names. Its arguments are the C compiler's command."""

import re
import subprocess
import sys

HEADER = "#include <asm/unistd.h>\n"
# These are counts and offsets.
NO_CALLS = {"syscalls", "arch_specific_syscall"}

macros = subprocess.run([*sys.argv[1:], "-E", "-dM", "-x", "c", "-"], input=HEADER, capture_output=True,
                        text=True, check=True).stdout
for name in sorted(set(re.findall(r"^#define __NR_(\w+) ", macros, re.MULTILINE)) - NO_CALLS):
    print(f'[__NR_{name}] = "{name}",')
