# Rules on the threads' time. The findings of the pipeline are in top-down-nodes.yaml.

- id: mostly-waiting
  severity: medium
  when: elapsed_s >= 0.2 and cpu_s + runnable_s < 0.45 * elapsed_s and blocked_share > 0.55
  evidence: "The program ran for {cpu_s} in {elapsed_s}. Its threads were blocked for {blocked_share} of their time."
  advice: A better use of the pipeline would gain little. 'sonde sched' and 'sonde locks' show what it waits for.

- id: oversubscribed
  severity: medium
  when: elapsed_s >= 0.2 and runnable_share > 1.5 * (user_share + kernel_share) and runnable_share > 0.3
  evidence: "The program's threads waited for a CPU for {runnable_share} of their time."
  advice: >-
    Stop other work on the machine, or widen the program's CPU affinity or quota. If it has more busy threads than
    CPUs, start fewer.

- id: kernel-heavy
  severity: medium
  when: cpu_s >= 0.2 and kernel_share > user_share
  evidence: "The threads spent {kernel_share} of their time in the kernel, and {user_share} in their own code."
  advice: >-
    Make fewer and larger system calls, and reuse memory so that it faults once. 'sonde hotspot' shows which calls
    they are.

- id: stolen-time
  severity: medium
  when: elapsed_s >= 0.5 and stolen_share > 0.1
  evidence: "The hypervisor took {stolen_share} of the time."
  advice: Other guests compete for this machine's CPUs, or its credit is spent. Move to one with dedicated CPUs.
