"""Roofs of a test's own choosing, so that what is reported under them does not depend on the host."""

import json

ARITHMETIC = ("fp64", "fp64_vector", "fp64_scalar", "fp32", "fp32_vector", "fp32_scalar")
LEVELS = ("l1", "l2", "l3", "dram")
OUT_OF_REACH = 1e14


def roofs(**rates):
    """As a session keeps them, for a CPU with 256-bit vectors and FMA. A level's rate is for writes too."""
    one = {name + kind: {"per_s": rates.get(name, OUT_OF_REACH)}
           for name in ARITHMETIC + LEVELS for kind in (("", "_mixed") if name in LEVELS else ("",))}
    every = {name: {"per_s": 64 * roof["per_s"]} for name, roof in one.items()}
    return {"threads": 64, "one": one, "all": every, "vector_bytes": 32, "has_fma": True,
            "cache_bytes": [32 << 10, 1 << 20, 32 << 20], "other_load": 0, "measured_s": 1_700_000_000}


def put_roofs(recording, **rates):
    file = next(recording.glob("*.ses"))
    session = json.loads(file.read_text())
    session["details"]["roofs"] = roofs(**rates)
    file.write_text(json.dumps(session))
    return recording


def recording_with_roofs(sonde, **rates):
    """For --roofs. It takes no time, as nothing is measured."""
    return put_roofs(sonde.record("system", "--", "true").recording, **rates)
