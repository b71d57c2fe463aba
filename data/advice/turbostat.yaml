- id: thermal-throttling
  severity: high
  table: sockets
  when: throttlings > 0
  where: "socket {socket}"
  evidence: "The socket or its CPUs were slowed for heat {throttlings} times."
  advice: Check the fans, the heat sink and the inlet temperature. Until then, timings on this machine will vary.

- id: thermal-throttling
  severity: high
  table: sockets
  when: heat_limited_share >= 0.05
  where: "socket {socket}"
  evidence: "The firmware held the clock down for heat, or at the board's demand, {heat_limited_share} of the time."
  advice: >-
    Check the fans, the heat sink, the inlet temperature and the power supplies. Until then, timings on this
    machine will vary.

- id: slow-governor
  severity: high
  table: cpus
  when: pinned_low and busy_share >= 0.2
  where: "CPU {cpu}"
  evidence: "The governor {governor} always asks for the lowest clock. This CPU could run at {limit_mhz}."
  advice: "Choose another: sudo cpupower frequency-set -g performance"

- id: slow-governor
  severity: medium
  table: cpus
  when: follows_load and not pinned_low and busy_share >= 0.5 and mhz < 0.6 * limit_mhz
  where: "CPU {cpu}"
  evidence: "Under the governor {governor}, it was {busy_share} busy at {mhz}, though it may run at {limit_mhz}."
  advice: >-
    Unless heat or a power limit holds it back, compare a run after: sudo cpupower frequency-set -g performance

- id: frequency-capped
  severity: medium
  table: cpus
  when: limit_mhz < 0.9 * max_mhz and mhz >= 0.95 * limit_mhz and mhz <= 1.05 * limit_mhz and busy_share >= 0.2
  where: "CPU {cpu}"
  evidence: "It ran at its limit of {limit_mhz}, and the hardware offers {max_mhz}."
  advice: >-
    If that is not meant, raise the limit with 'sudo cpupower frequency-set -u', and see whether boost is off or
    a tuned profile sets it.

- id: power-capped
  severity: medium
  table: sockets
  when: watts >= 0.97 * limit_watts
  where: "socket {socket}"
  evidence: "It drew {watts}, and its limit is {limit_watts}."
  advice: >-
    The clock drops to keep within the limit. Raise it in the BIOS or the BMC if the cooling allows, or spread
    the work over more sockets.

- id: power-capped
  severity: medium
  table: sockets
  when: power_limited_share >= 0.5 and watts < 0.97 * limit_watts and busy_share >= 0.5
  where: "socket {socket}"
  evidence: "The firmware named power or current as the limit on the clock {power_limited_share} of the time."
  advice: >-
    Raise the limits in the BIOS if the cooling allows, or spread the work over more sockets.

- id: near-critical-temperature
  severity: medium
  table: sockets
  when: celsius >= limit_celsius - 5
  where: "socket {socket}"
  evidence: "It was at {celsius}, and {limit_celsius} is critical."
  advice: Check the fans, the heat sink and the inlet temperature.

- id: stolen-time
  severity: medium
  when: stolen_share >= 0.1 and elapsed_s >= 0.5
  evidence: "The hypervisor ran something else for {stolen_share} of the CPUs' time."
  advice: >-
    The clock is not what slows this machine. Choose an instance type with dedicated CPUs or, if this one can
    burst, see whether its credit has run out.

- id: boost-off
  severity: low
  table: cpus
  when: boost == 0 and busy_share >= 0.5
  evidence: "Boost is off, so the CPUs stay at or below their base clock."
  advice: >-
    That steadies benchmarks. For speed, write 1 to cpufreq/boost or 0 to intel_pstate/no_turbo, in
    /sys/devices/system/cpu, or turn it on in the BIOS.
