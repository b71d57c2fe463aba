"""A workload that serialises, parses, searches and sorts records: records.py ROUNDS"""

import json
import random
import re
import sys
from collections import Counter
from decimal import Decimal

WORD = re.compile(r"[a-f]+\d")


def fibonacci(n: int) -> int:
    return n if n < 2 else fibonacci(n - 1) + fibonacci(n - 2)


def one_round(generator: random.Random) -> int:
    records = [
        {"id": index, "name": f"{generator.getrandbits(96):x}", "price": str(generator.random())}
        for index in range(2000)
    ]
    text = json.dumps(records, indent=1)
    parsed = sorted(json.loads(text), key=lambda record: str(record["name"]))
    words = Counter(WORD.findall(text))
    total = sum(Decimal(record["price"]) for record in parsed)
    return len(words) + int(total) + fibonacci(22)


if __name__ == "__main__":
    seeded = random.Random(1)
    print(sum(one_round(seeded) for _ in range(int(sys.argv[1]))))
