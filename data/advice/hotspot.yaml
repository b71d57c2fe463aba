- id: unoptimised-build
  severity: high
  table: lines
  when: unoptimised and unoptimised_share >= 0.1
  where: "{function} at {file}:{line}"
  evidence: "{unoptimised_share} of the time is in code that was compiled without optimisation, such as {file}."
  advice: >-
    Rebuild with -O2 -g (CMake: RelWithDebInfo; Cargo: --release) and profile again. Until then, this profile is
    not that of the program that you would run.

- id: mostly-waiting
  severity: medium
  when: elapsed_s >= 0.2 and blocked_s > 0.55 * elapsed_s
  evidence: "The program ran for {cpu_s} in {elapsed_s}. A profile shows only the time that it ran."
  advice: >-
    Faster code would gain little. Find what it waits for: input and output, sleeps, locks, or another process.
    'sonde sched' shows where it blocks.

- id: oversubscribed
  severity: medium
  when: elapsed_s >= 0.2 and runnable_s > 1.5 * cpu_s and runnable_s > 0.5 * elapsed_s
  evidence: "The program's threads ran for {cpu_s} and waited {runnable_s} for a CPU."
  advice: >-
    More threads want to run than there are CPUs for them. Start fewer, stop other work on the machine, or widen
    the program's CPU affinity or quota.

- id: too-few-samples
  severity: medium
  when: samples > 0 and samples < 200
  evidence: "The samples are few ({samples}), so a share may be off by {share_margin} of the whole or more."
  advice: Give the program more work, record for longer, or raise --frequency.

- id: too-few-samples
  severity: medium
  when: samples == 0 and cpu_s < 0.1
  evidence: "There are no samples: the target ran for {cpu_s}."
  advice: Give the program more work, or record for longer.

- id: no-debug-info
  severity: low
  table: modules
  when: no_lines_share >= 0.2
  where: "{module}"
  evidence: "{no_lines_share} of the time is in {module}, which has no debug information: no lines or inlined functions."
  advice: >-
    Rebuild it with -g, which does not slow it. If it comes from a package, install the package's debug symbols or
    set DEBUGINFOD_URLS.
