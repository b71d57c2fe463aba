"""What objdump's text says of an AArch64 instruction."""

import re

import listing
from listing import FLAGS, NONE, total, total_of

OBJDUMP = "aarch64-linux-gnu-objdump"
SVE_BYTES = 48  # unlike any other width
SP, LINK = 31, 30
ALL_REGISTERS = 2 ** (FLAGS + 1) - 1
BYTES = {"b": 1, "h": 2, "s": 4, "w": 4, "d": 8, "x": 8, "q": 16}
GENERAL = re.compile(r"\b(?:[wx](\d+)|w?sp)\b")
OPERAND = re.compile(r"(?:\[.*?\]|\{.*?\}|[^,])+")
ONE_FLOP = re.compile(r"f(add[apv]?|subr?|n?mul|mulx|divr?|sqrt|abd|(max|min)(nm)?[pv]?|"
                      r"scale|recpe|rsqrte|cadd|tsmul)")
TWO_FLOPS = re.compile(r"fn?m(add|sub|la|ls|ad|sb)|b?fml[as]l[2bt]?|frecps|frsqrts|fcmla|ftmad")
MORE_FLOPS = {"bfdot": 4, "fmmla": 4, "bfmmla": 8}
UPDATES = re.compile(r"(ld|st)(add|clr|eor|set|[su]max|[su]min)a?l?[bh]?|swp\w*|cas\w*")
SETS_FLAGS = re.compile(r"(add|sub|adc|sbc|ngc|neg|and|bic|eor|orr|orn|nor|nand|mov|not|brk\w+|ptrue|rdffr)s|"
                        r"c?cm[pn]|tst|fc?cmpe?|cmp(eq|ne|g[et]|l[etos]|h[is])|while\w+|cterm\w+|"
                        r"ptest|pfirst|pnext|n?match|rmif|setf\d+|fjcvtzs|cfinv|[ax]{2}flag|subps|cmpp")
TESTS_FLAGS = re.compile(r"bc?\.\w+|(adc|sbc|ngc)s?|f?csel|cs?(inc|inv|neg)|csetm?|f?ccm[pn]e?|cterm\w+|rmif|"
                         r"setf\d+|cfinv|[ax]{2}flag")
NO_TARGET = re.compile(r"c?cm[pn]|tst|[ct]bn?z|br\w*|ret|cterm\w+|rmif|setf\d+|cmpp|wf[ei]t")
KEEPS_TARGET = re.compile(r"movk|bf(i|c|xil)|([su]q)?(inc|dec)[bhwdp]|clast[ab]|(pac|aut)[id]z?[ab]|"
                          r"xpac[id]|cas\w*")
# The text of these does not name all that they use.
HIDES_REGISTERS = re.compile(r"svc|reta[ab]|(pac|aut)i[ab](sp|z|1716)|xpaclri|irg|gmi|subps?|cmpp|pacga|"
                             r"eret\w*|drps")
# Memory tags, FEAT_MOPS, 64-byte transfers and SME: Sonde says only that they may use any register.
UNDESCRIBED = re.compile(r"stz?2?gm?|ldgm?|cpyf?[pme]\w*|setg?[pme]\w*|(ld|st)64b\w*|psel|.* .*\bza.*")


def lines_of(file, *options):
    return listing.distinct_lines([OBJDUMP, *(options or ["-d"]), "-w", file])


def number_of(text):
    found = GENERAL.match(text)
    return NONE if not found else int(found[1]) if found[1] else SP


def set_of(*texts):
    return sum({1 << number_of(found[0]) for text in texts for found in GENERAL.finditer(text)})


def flow_of(mnemonic):
    for pattern, flow in [(r"b|bc?\.(al|nv)", listing.JUMP), (r"bc?\.\w+|[ct]bn?z", listing.BRANCH),
                          ("bl", listing.CALL), (r"br(a[ab]z?)?", listing.INDIRECT_JUMP),
                          (r"blr\w*", listing.INDIRECT_CALL), (r"ret\w*", listing.RETURN),
                          ("svc", listing.SYSTEM_CALL),
                          (r"udf|brk|hlt|hvc|smc|dcps\d|eret\w*|drps|tcancel", listing.TRAP)]:
        if re.fullmatch(pattern, mnemonic):
            return flow
    return listing.NEXT


def shape_of(operand):
    """The bytes of an element, and of the vector or 0."""
    if found := re.search(r"([vz])\d+\.(\d*)(\w)", operand):
        size = BYTES[found[3]]
        return size, SVE_BYTES if found[1] == "z" else size * int(found[2] or 0)
    return BYTES[operand[0]], 0


def arithmetic_of(mnemonic, operands):
    lane_flops = 1 if ONE_FLOP.fullmatch(mnemonic) else 2 if TWO_FLOPS.fullmatch(mnemonic) else None
    lane_flops = MORE_FLOPS.get(mnemonic, lane_flops)
    if not lane_flops:
        return None
    is_reduction = mnemonic.endswith("v") and mnemonic != "fdiv" or mnemonic == "fadda"
    size, width = shape_of(operands[-1 if is_reduction else 0])
    return lane_flops * (width // size or 1), listing.PRECISION_OF_BYTES[size], lane_flops > 1, width


def registers_in(listed):
    numbers = [int(number) for number in re.findall(r"[vz](\d+)", listed)]
    return (numbers[-1] - numbers[0]) % 32 + 1


def size_of(mnemonic, data):
    """The bytes that it moves to or from the operands `data`."""
    first = data[0]
    if first.startswith("{z"):
        lanes = SVE_BYTES // shape_of(first)[0]
        if found := re.match(r"ld1r([qo])\w", mnemonic):
            return 16 if found[1] == "q" else 32
        return BYTES[mnemonic[-1]] * (1 if mnemonic.startswith("ld1r") else lanes * registers_in(first))
    if first.startswith("{v"):
        size, width = shape_of(first)
        return registers_in(first) * (size if mnemonic.endswith("r") else width or size)
    if first[0] in "zp":
        return SVE_BYTES if first[0] == "z" else SVE_BYTES // 8
    is_pair = re.fullmatch(r"(ld|st)(n|g|[al]?x)?p(sw)?|casp\w*", mnemonic)
    size = 4 if mnemonic.endswith("sw") else BYTES[data[-1][0]]
    return {"b": 1, "h": 2}.get(mnemonic[-1] if mnemonic != "ldrab" else "", size) * (2 if is_pair else 1)


def address_of(brackets, size):
    base, *rest = brackets.strip("[]!").split(", ")
    parts = {"base": number_of(base)}
    for term in rest:
        if term.startswith("#"):
            parts["constant"] = int(term[1:], 0)
        elif term == "mul vl":
            parts["constant"] *= size
        elif found := re.fullmatch(r"(lsl|[su]xt[wx])(?: #(\d))?", term):
            parts |= {"extension": {"uxtw": 1, "sxtw": 2}.get(found[1], 0), "shift": int(found[2] or 0)}
        else:
            parts["base" if base.startswith("z") else "index"] = number_of(term)
    return total(**parts)


def place_of_memory(operands):
    return next((place for place, operand in enumerate(operands) if operand.startswith("[")), None)


def access_of(mnemonic, operands):
    if not re.match("ld|st|swp|cas", mnemonic):
        return None
    place = place_of_memory(operands)
    data = operands[:1] + [operand for operand in operands[1:place or -1] if not operand.startswith("p")]
    size = size_of(mnemonic, data)
    if place is None:
        address = total(int(operands[-1], 16))
    else:
        address = address_of(operands[place], size // (registers_in(data[0]) if "{" in data[0] else 1))
    updates = bool(UPDATES.fullmatch(mnemonic))
    return {"size": size, "address": address, "reads": updates or mnemonic.startswith("ld"),
            "writes": updates or mnemonic.startswith("st"),
            "form": listing.SCATTERED if place and re.search(r"z\d", operands[place]) else listing.PLAIN}


def registers_of(mnemonic, operands):
    """Those read and those written."""
    place = place_of_memory(operands)
    if mnemonic.startswith("cas"):
        targets = slice(place // 2)
    elif UPDATES.fullmatch(mnemonic):
        targets = slice(1, place)
    elif mnemonic.startswith("ld"):
        targets = slice(place or 1)
    elif mnemonic.startswith("st"):
        targets = slice(1 if re.match("stl?x", mnemonic) else 0)
    else:
        targets = slice(0 if NO_TARGET.fullmatch(mnemonic) or mnemonic.startswith("blr") else 1)
    sources = list(operands)
    if not KEEPS_TARGET.fullmatch(mnemonic):
        del sources[targets]
    read, written = set_of(*sources), set_of(*operands[targets])
    if place is not None and (operands[place].endswith("!") or place + 1 < len(operands)):
        written |= 1 << number_of(operands[place][1:])
    if re.fullmatch(r"bl|blr\w*", mnemonic):
        written |= 1 << LINK
    if mnemonic == "ret" and not operands:
        read |= 1 << LINK
    read |= bool(TESTS_FLAGS.fullmatch(mnemonic) or operands[1:] == ["nzcv"]) << FLAGS
    return read, written | bool(SETS_FLAGS.fullmatch(mnemonic) or operands[:1] == ["nzcv"]) << FLAGS


def value_of(mnemonic, operands, described):
    """The sum that Sonde says it leaves in a register, read from the text."""
    place = place_of_memory(operands)
    if place is not None:
        base, step = number_of(operands[place][1:]), operands[-1]
        if step.endswith("!"):
            return address_of(step, 0)
        return total(int(step[1:]), base) if step.startswith("#") else total(0, base, number_of(step))
    if mnemonic in ("adr", "adrp"):
        return total(int(operands[1], 16))
    if found := re.fullmatch(r"(cnt|inc|dec)([bhwd])", mnemonic):
        count = SVE_BYTES // BYTES[found[2]] * int(operands[-1].partition("mul #")[2] or 1)
        base = NONE if found[1] == "cnt" else number_of(operands[0])
        return total(-count if found[1] == "dec" else count, base)
    registers = [number_of(operand) for operand in operands[1:] if re.fullmatch(r"[wx]\w+|sp", operand)]
    numbers = [int(operand[1:], 0) for operand in operands if operand.startswith("#")]
    modifier = re.fullmatch(r"(lsl|[su]xt[wx])(?: #(\d+))?", operands[-1]) or [None, None, None]
    shift, is_32_bit = int(modifier[2] or 0), operands[0].startswith("w")
    if mnemonic in ("addvl", "addpl", "rdvl"):
        return total(numbers[0] * SVE_BYTES // (8 if mnemonic == "addpl" else 1), *registers)
    if mnemonic in ("lsl", "sxtw", "sbfiz", "ubfiz", "ubfx"):
        extension = {"l": 0, "u": 1, "s": 2}[mnemonic[0]]
        return total(0, NONE, registers[0], numbers[0] if numbers else 0, extension, is_32_bit=is_32_bit)
    if numbers:
        constant = {"sub": -1, "subs": -1}.get(mnemonic, 1) * (numbers[0] << shift)
        return total(~constant if mnemonic == "movn" else constant, *registers, is_32_bit=is_32_bit)
    extension = {"uxtw": 1, "sxtw": 2}.get(modifier[1], 0)
    if modifier[1] in (None, "lsl") and is_32_bit and described["value"][5] == 1:
        extension = 1  # beside wsp, uxtw is spelt lsl
    return total(0, *registers, shift=shift, extension=extension, is_32_bit=is_32_bit)


def facts(line, described):
    text = re.sub(r" *(//|<|;).*", "", line.text)
    mnemonic, _, rest = text.partition(" ")
    if mnemonic.startswith("."):
        return
    yield "length", 4, described and described["length"]
    if not described:
        return
    if described["written"] == ALL_REGISTERS:
        yield "undescribed", True, bool(UNDESCRIBED.fullmatch(mnemonic) or UNDESCRIBED.fullmatch(text))
        return
    operands = [operand.strip() for operand in OPERAND.findall(rest)]
    flow = flow_of(mnemonic)
    yield "flow", flow, described["flow"]
    if flow in (listing.JUMP, listing.BRANCH, listing.CALL):
        yield "target", int(operands[-1], 16), described["target"]

    found = tuple(described[name] for name in ("flops", "precision", "is_fused", "vector_bytes"))
    yield "arithmetic", arithmetic_of(mnemonic, operands), found if found[0] else None
    access = access_of(mnemonic, operands)
    if operands[:1] != ["zva"]:
        yield "access", access, next(({name: total_of(one[name]) if name == "address" else one[name]
                                       for name in ("size", "address", "reads", "writes", "form")}
                                      for one in described["accesses"]), None)
    if found[0] or access and not mnemonic.startswith("ld1r"):
        predicate = re.search(r", (p\d)", rest)
        mask = f"p{described['mask']}" if described["mask_kind"] else None
        yield "mask", predicate and predicate[1], mask
    result = re.match(r"p(\d+)", rest) if mnemonic not in ("str", "ptest", "wrffr") else None
    yield "masks written", 1 << int(result[1]) if result else 0, described["masks_written"]
    yield "first lanes", mnemonic.startswith("whilel") and SVE_BYTES // BYTES[operands[0][-1]], \
        described["sets_first_lanes"] and described["lanes"]
    atomicity = 1 if UPDATES.fullmatch(mnemonic) else 2 if re.match("lda?x", mnemonic) else \
        3 if re.match("stl?x", mnemonic) else 0
    yield "atomicity", atomicity, described["atomicity"]

    if not HIDES_REGISTERS.fullmatch(mnemonic) and not re.search(r"\bs[0-3]_\d_c", rest):
        yield "registers", registers_of(mnemonic, operands), (described["read"], described["written"])
    if described["assigned"] != NONE and flow == listing.NEXT:
        yield "value", value_of(mnemonic, operands, described), total_of(described["value"])
