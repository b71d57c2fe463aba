"""`sonde doctor` tells machines and users apart, and its remedies work."""

import re

from harness import Report
from lab import ARM, X86, on


@on(ARM, X86)
def test_doctor_says_whether_this_guest_has_a_pmu(sonde, machine):
    diagnosis = sonde.run("doctor").stdout
    assert ("timer" in diagnosis) == (machine == X86)
    assert Report(sonde.run("counters", "--system-info", "--format", "json").stdout).facts["virtual"]


@on(ARM)
def test_doctors_remedy_lets_an_ordinary_user_sample(sonde, guest, busy, undo):
    undo("sysctl kernel.perf_event_paranoid=2")
    guest.run("sysctl kernel.perf_event_paranoid=3")
    user = sonde.as_ordinary_user()

    diagnosis = user.run("doctor", status=None).stdout
    remedy = re.search(r"sysctl( -w)? kernel\.perf_event_paranoid=-?\d", diagnosis)
    assert remedy, diagnosis
    assert guest.run("sysctl -n kernel.perf_event_paranoid").stdout == "3\n"
    guest.run(remedy[0])
    assert user.record("hotspot", "--", busy, "paths", 10).facts["event"] == "cycles"
