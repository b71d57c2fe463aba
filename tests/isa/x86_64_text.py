"""What objdump's Intel syntax says of an x86-64 instruction."""

import re

import listing
from listing import NONE, total, total_of

NAMES = "ax cx dx bx sp bp si di".split()
WHOLE = {f"r{name}": n for n, name in enumerate(NAMES + list(range(8, 16)))}
HALF = {f"e{name}": n for n, name in enumerate(NAMES)} | {f"r{n}d": n for n in range(8, 16)}
REGISTERS = WHOLE | HALF
SIZES = {"BYTE": 1, "WORD": 2, "DWORD": 4, "FWORD": 6, "QWORD": 8, "TBYTE": 10, "OWORD": 16, "XMMWORD": 16,
         "YMMWORD": 32, "ZMMWORD": 64}
PREFIXES = re.compile(r"((lock|rep\w*|notrack|bnd|data16|addr32|[c-gs]s|rex\S*|xacquire|xrelease|"
                      r"\{\w+\}) +)*")
MEMORY = re.compile(r"(?:(\w+) (PTR|BCST) )?(?:(\w)s:(?=\[|0x))?(?:\[(.*)\]|(?<=:)(0x\w+))")
VECTOR = re.compile(r"\b([xyz])mm(\d+)")
VECTOR_BYTES = {"x": 16, "y": 32, "z": 64}
ARITHMETIC = [
    (re.compile(r"v?(?:add|sub|mul|div|sqrt|min|max|range|scalef|addsub|hadd|hsub|(?:rcp|rsqrt)\d*)"
                r"([ps])([hsd])"), 1),
    (re.compile(r"vf(?:n?m(?:add|sub)|maddsub|msubadd)\d*([ps])([hsd])|v?dp(p)([sd])"), 2),
]
X87 = re.compile(r"fi?(add|subr?|mul|divr?)p?|fsqrt")
UNTOUCHED = re.compile(r"lea|nop|prefetch\w*|clflush\w*|clwb|cldemote|v(gather|scatter)pf\w+|bnd\w+")
ONLY_STORES = re.compile(r"v?p?(mask)?mov\w*|set\w+|v?p?extr\w+|fi?stt?p?|fnst\w+|v?stmxcsr|"
                         r"vp?(scatter|compress)\w+|vcvtps2ph|stos|pop|kmov\w|ins")
READS_FIRST = re.compile(r"cmps?|test|bt|push|call|jmp|i?mul|i?div|f(?!i?st|nst)\w+|v?ldmxcsr|ptwrite")


def lines_of(file):
    return listing.distinct_lines(["objdump", "-d", "-w", "-Mintel", "--insn-width=15", file])


def flow_of(mnemonic, operands):
    is_direct = re.fullmatch(r"(0x)?[0-9a-f]+", operands[0])
    if mnemonic in ("jmp", "call"):
        direct, indirect = {"jmp": (listing.JUMP, listing.INDIRECT_JUMP),
                            "call": (listing.CALL, listing.INDIRECT_CALL)}[mnemonic]
        return direct if is_direct else indirect
    if re.fullmatch(r"j\w+|loop\w*|xbegin", mnemonic):
        return listing.BRANCH
    if re.fullmatch(r"ud\d|hlt|int\d?", mnemonic):
        return listing.TRAP
    return {"ret": listing.RETURN, "syscall": listing.SYSTEM_CALL}.get(mnemonic, listing.NEXT)


def arithmetic_of(mnemonic, operands):
    """Flops, precision, whether fused, and the vector's bytes; or None."""
    if X87.fullmatch(mnemonic):
        return 1, listing.PRECISION_OF_BYTES[10], False, 0
    for pattern, lane_flops in ARITHMETIC:
        if found := pattern.fullmatch(mnemonic):
            shape, element = filter(None, found.groups())
            size = {"h": 2, "s": 4, "d": 8}[element]
            width = VECTOR_BYTES[operands[0][0]] if shape == "p" else 0
            return (lane_flops * (width // size or 1), listing.PRECISION_OF_BYTES[size],
                    mnemonic.startswith("vf"), width)
    return None


def address_of(memory, next_address):
    parts = {"segment": {"f": listing.FS, "g": listing.GS}.get(memory[3], NONE), "constant": 0}
    for term in re.findall(r"-?[\w*]+", memory[4] or memory[5]):
        name, _, scale = term.partition("*")
        parts["is_32_bit"] = parts.get("is_32_bit") or name in HALF
        if scale:
            parts |= {"index": REGISTERS.get(name, NONE), "shift": int(scale).bit_length() - 1}
        elif name in REGISTERS:
            parts["base"] = REGISTERS[name]
        else:
            parts["constant"] += next_address if name == "rip" else int(name, 16)
    return total(**parts)


def memory_facts(line, mnemonic, operands, described):
    accesses = [access for access in described["accesses"] if access["form"] != listing.STACK]
    named = [(place, found) for place, operand in enumerate(operands) if (found := MEMORY.search(operand))]
    if mnemonic.startswith(("maskmov", "vmaskmovdqu")):  # objdump shows no operand in memory
        return
    yield "accesses", 0 if UNTOUCHED.fullmatch(mnemonic) else len(named), len(accesses)
    addresses = [total_of(access["address"]) for access in accesses]
    for place, memory in named if accesses else []:
        address = address_of(memory, line.address + len(line.code))
        yield "address", address, address if address in addresses else addresses
        access = accesses[addresses.index(address) if address in addresses else 0]
        if memory[1]:
            lanes = described["lanes"] if VECTOR.search(memory[4] or "") else 1
            yield "size", SIZES[memory[1]] * lanes, access["size"]
            is_target = mnemonic == "xchg" or place == 0 and not READS_FIRST.fullmatch(mnemonic)
            yield "writes", is_target, access["writes"]
            yield "reads", not (is_target and ONLY_STORES.fullmatch(mnemonic)), access["reads"]


def value_of(line, mnemonic, operands):
    """The sum that it leaves in its first operand, for the commonest instructions."""
    target, source = REGISTERS[operands[0]], operands[-1]
    is_32_bit = operands[0] in HALF
    if mnemonic == "lea":
        value = address_of(MEMORY.search(source), line.address + len(line.code))
        return total_of([*value[:-1], value[-1] or is_32_bit])
    if source.startswith("0x") and mnemonic in ("mov", "movabs", "add", "sub"):
        constant = int(source, 16) * (-1 if mnemonic == "sub" else 1)
        return total(constant, NONE if "mov" in mnemonic else target, is_32_bit=is_32_bit)
    if source in REGISTERS and mnemonic in ("mov", "add"):
        return total(0, *[target] * (mnemonic == "add"), REGISTERS[source], is_32_bit=is_32_bit)
    return None


def facts(line, described):
    text = re.sub(r" *(#|<).*", "", line.text)
    prefixes = PREFIXES.match(text + " ")[0]
    mnemonic, _, rest = text[len(prefixes):].partition(" ")
    # objdump joins fwait to the instruction after it.
    if not mnemonic or "(bad)" in text or mnemonic == ".byte" or line.code[0] == 0x9b:
        return
    yield "length", len(line.code), described and described["length"]
    if not described:
        return
    operands = rest.strip().split(",")
    flow = flow_of(mnemonic, operands)
    yield "flow", flow, described["flow"]
    if flow in (listing.JUMP, listing.BRANCH, listing.CALL):
        yield "target", int(operands[0], 16), described["target"]
    found = tuple(described[name] for name in ("flops", "precision", "is_fused", "vector_bytes"))
    if not re.fullmatch(r"vfc?m(add|ul)c[ps]h|vdpbf16ps", mnemonic):
        yield "arithmetic", arithmetic_of(mnemonic, operands), found if found[0] else None
    mask = re.search(r"\{k(\d)\}", rest)
    if not re.match(r"vp?blendm", mnemonic):  # their mask picks between sources
        yield "mask", mask and int(mask[1]), described["mask"] if described["mask_kind"] == 1 else None
    if re.match(r"k\d", rest.strip()) and "test" not in mnemonic.removeprefix("vptest"):
        yield "masks written", 1 << int(operands[0][1]), described["masks_written"]
    yield from memory_facts(line, mnemonic, operands, described)
    if not UNTOUCHED.fullmatch(mnemonic):
        named = sum({1 << REGISTERS[word] for word in re.findall(r"\w+", rest) if word in REGISTERS})
        yield "registers", named, named & (described["read"] | described["written"])
    if operands[0] in REGISTERS and (value := value_of(line, mnemonic, operands)):
        yield "value", (REGISTERS[operands[0]], value), (described["assigned"], total_of(described["value"]))
