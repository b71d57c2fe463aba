# What the kernel counts on any machine, and the clocks that any formula may use.
pmus:
  msr: { names: msr, scope: cpu }

events:
  cpu-time: kernel/time/
  tsc: msr/tsc/
  aperf: msr/aperf/
  mperf: msr/mperf/
  irperf: msr/irperf/

metrics:
  helper:
    "#system_tsc_freq": tsc / time_enabled(tsc)
  os:
    cpu_time:
      formula: cpu-time / 1e9
      unit: seconds
      title: CPU time
      meaning: The time on a CPU, in user mode and the kernel.
      default: true
      verify: cpu_seconds
    cpus_busy:
      formula: cpu_time / duration_time
      title: CPUs busy
      meaning: CPU time over the time by the clock.
      default: true
      verify: cpu_seconds / duration_time
    page_faults: { formula: page-faults, unit: count, title: Page faults, default: true, verify: faults }
    major_faults:
      formula: major-faults
      unit: count
      title: Major page faults
      meaning: Faults that had to wait for a disk.
      default: true
    context_switches: { formula: context-switches, unit: count, title: Context switches, default: true, verify: switches }
    cpu_migrations:
      formula: cpu-migrations
      unit: count
      title: Migrations
      meaning: Moves of a thread to another CPU.
      default: true
      verify: migrations
