"""Write the C file that holds the resources of base/resource.h: embed.py OUTPUT INPUT..."""

import sys
from pathlib import Path

BYTES_PER_LINE = 32


def array(index: int, content: bytes) -> str:
    content += b"\0"
    lines = (content[at:at + BYTES_PER_LINE] for at in range(0, len(content), BYTES_PER_LINE))
    body = "\n".join(",".join(map(str, line)) + "," for line in lines)
    return f"static const unsigned char text_{index}[] = {{\n{body}\n}};\n"


def main(output: Path, inputs: list[Path]) -> None:
    parts = ['#include "base/resource.h"\n']
    parts += [array(index, path.read_bytes()) for index, path in enumerate(inputs)]
    parts.append("const Resource resources[] = {")
    for index, path in enumerate(inputs):
        name = f"{path.resolve().parent.name}/{path.name}"
        parts.append(f'    {{ "{name}", (const char *)text_{index}, sizeof text_{index} - 1 }},')
    parts.append("    { 0 },\n};\n")
    output.write_text("\n".join(parts), encoding="utf-8")


if __name__ == "__main__":
    main(Path(sys.argv[1]), [Path(argument) for argument in sys.argv[2:]])
