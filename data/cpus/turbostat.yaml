# The counters of `sonde turbostat`. Each metric is measured only where its PMU lists the event.

pmus:
  l3c: { names: hisi_sccl*_l3c*, counters: 8, scope: node }
  cmn: { names: arm_cmn_*, scope: package }

events:
  package_energy: power/energy-pkg/
  ram_energy: power/energy-ram/
  l3_cycles: l3c/cycles/
  mesh_cycles: cmn/dtc_cycles/

metrics:
  turbostat:
    # MPERF runs at the rate of the TSC, and APERF at the true one, but both only while the CPU is awake.
    busy_frequency: { formula: aperf / mperf * tsc / source_count(tsc) / duration_time, unit: hertz }
    awake_share: { formula: "min(mperf / tsc, 1)", unit: ratio }
    cycle_rate: { formula: cycles / duration_time, unit: per_second }
    package_power: { formula: package_energy / duration_time, unit: watts }
    ram_power: { formula: ram_energy / duration_time, unit: watts }
    l3_frequency: { formula: l3_cycles / source_count(l3_cycles) / duration_time, unit: hertz }
    mesh_frequency: { formula: mesh_cycles / source_count(mesh_cycles) / duration_time, unit: hertz }
