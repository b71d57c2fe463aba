- id: out-of-memory
  severity: high
  table: memory
  when: oom_kills > 0
  evidence: "Processes killed for want of memory, on the machine or in a cgroup: {oom_kills}."
  advice: "'dmesg' names them. Find what grows with 'sonde system --sort memory', or raise the limit that was reached."

- id: swapping
  severity: high
  table: memory
  when: swap_in_bytes_per_s >= 1000000 and swap_out_bytes_per_s >= 1000000
  evidence: "Memory went to swap at {swap_out_bytes_per_s} and came back at {swap_in_bytes_per_s}."
  advice: >-
    What is in use does not fit. Run less at once, shrink the largest process ('sonde system --sort memory'), or add
    memory.

- id: memory-pressure
  severity: high
  when: elapsed_s >= 0.5 and memory_stalled_share >= 0.1
  evidence: "For {memory_stalled_share} of the time, some thread waited while the kernel found memory."
  advice: Shrink the largest process ('sonde system --sort memory'), raise a cgroup's limit, or add memory.

- id: near-memory-limit
  severity: medium
  table: limits
  when: peak_memory_bytes >= 0.9 * memory_limit_bytes
  evidence: "The cgroup used {peak_memory_bytes} of its limit of {memory_limit_bytes}."
  advice: At the limit its threads stall to free memory, and then one is killed. Raise the limit, or use less.

- id: cpu-throttled
  severity: high
  table: limits
  when: elapsed_s >= 0.5 and throttled_share >= 0.1
  evidence: "The cgroup's quota of {quota_cpus} CPUs ran out in {throttled_share} of its periods, and held it up for {throttled_s}."
  advice: Raise the quota (cpu.max, or a container's CPU limit), or run no more busy threads than it allows.

- id: oversubscribed
  severity: medium
  when: shows_all_cpus and elapsed_s >= 0.5 and busy_share + stolen_share >= 0.9 and runnable_threads >= 1.5 * cpu_count
  evidence: "The machine's CPUs were {busy_share} busy, with {runnable_threads} threads of all its programs wanting to run on {cpu_count} of them."
  advice: >-
    Run fewer threads or less at once, or add CPUs. With no target, 'sonde system' shows which processes have them,
    and 'sonde hotspot -p PID' where one spends its time.

- id: stolen-time
  severity: medium
  when: elapsed_s >= 0.5 and stolen_share >= 0.1
  evidence: "The hypervisor took {stolen_share} of the CPUs' time."
  advice: The host is crowded, or this machine has used up its CPU credits. Move it, or choose dedicated CPUs.

- id: one-busy-thread
  severity: low
  table: threads
  when: shows_all_cpus and elapsed_s >= 0.5 and tid > 0 and cpu_share >= 0.9 and cpu_count >= 2 and busy_share * cpu_count < 1.3
  where: "{name} (thread {tid})"
  evidence: "It ran for {cpu_share} of the time, while the other CPUs were nearly idle."
  advice: "One thread sets the pace. Divide its work among more, or make it faster: sonde hotspot -p {pid}"

- id: mostly-waiting
  severity: medium
  when: is_program and elapsed_s >= 0.5 and cpu_s + runnable_s < 0.45 * elapsed_s and ended_cpu_s < 0.5 * cpu_s
  evidence: "The program ran for {cpu_s} in {elapsed_s}."
  advice: "Faster code would gain little. 'sonde sched' shows where it waits, and 'sonde locks' for which locks."

- id: mostly-waiting
  severity: medium
  when: is_program and elapsed_s >= 0.5 and cpu_s == 0
  evidence: "The program did not run at all in {elapsed_s}."
  advice: "It is idle, stopped or stuck. 'sonde sched' shows where it waits, and 'sonde locks' finds a deadlock."

- id: many-page-faults
  severity: medium
  table: processes
  when: cpu_s >= 0.2 and cpu_share >= 0.1 and system_s >= 0.3 * cpu_s and faults >= 100000 * cpu_s and threads >= 1
  where: "{command} (process {pid})"
  evidence: "It had {faults} page faults, and spent {system_s} of {cpu_s} in the kernel."
  advice: >-
    It keeps touching fresh memory. Reuse buffers, or have malloc keep what is freed:
    GLIBC_TUNABLES=glibc.malloc.mmap_max=0:glibc.malloc.trim_threshold=0x40000000.
    For memory that is touched only once, use huge pages: GLIBC_TUNABLES=glibc.malloc.hugetlb=1.

- id: mostly-kernel
  severity: low
  table: processes
  when: cpu_s >= 0.2 and cpu_share >= 0.3 and system_s >= 0.6 * cpu_s and faults < 100000 * cpu_s and peak_resident_bytes > 0
  where: "{command} (process {pid})"
  evidence: "It spent {system_s} of {cpu_s} in the kernel."
  advice: "Make fewer and larger system calls. As root, 'sonde system --syscalls -p {pid}' lists them."

- id: short-lived-processes
  severity: low
  when: elapsed_s >= 0.5 and forks_per_s >= 100 and ended_children_cpu_s >= 0.5 * cpu_s and ended_children_cpu_s >= 0.2 * elapsed_s
  evidence: "{ended_children_cpu_s} of {cpu_s} went to processes that ended between ticks. On the whole machine, new ones start at {forks_per_s}."
  advice: >-
    Starting a process takes about a millisecond: give each more to do. In 'sonde system', the rows in brackets name
    their parents; 'sonde hotspot' names the processes.

- id: interrupt-load
  severity: medium
  table: cpus
  when: elapsed_s >= 0.5 and interrupts_share >= 0.3
  where: "CPU {cpu}"
  evidence: "It spent {interrupts_share} of its time on interrupts."
  advice: >-
    Spread the device's queues over more CPUs of its own node (ethtool -L, /proc/irq/N/smp_affinity_list, or
    irqbalance), and keep busy threads off them.

- id: disk-saturated
  severity: medium
  table: disks
  when: elapsed_s >= 0.5 and busy_share >= 0.9 and queue_depth >= 2 and latency_s >= 0.002
  where: "{disk}"
  evidence: "It was busy for {busy_share} of the time, with {queue_depth} requests queued. Each took {latency_s}."
  advice: Find who uses it with 'sonde system --sort io'. Cache more, spread the files over disks, or use a faster one.

- id: serial-io
  severity: low
  table: disks
  when: elapsed_s >= 0.5 and busy_share >= 0.5 and queue_depth < 1.2 and request_bytes <= 16384 and requests_per_s >= 100
  where: "{disk}"
  evidence: "It was busy for {busy_share} of the time with one request at a time, of {request_bytes} each."
  advice: Each request waits for the last. Make them larger, sync less often, or keep several under way (io_uring, threads).

- id: disk-errors
  severity: medium
  table: disks
  when: errors > 0 and requests_per_s > 0
  where: "{disk}"
  evidence: "Commands that failed: {errors}."
  advice: "Look at 'dmesg' and 'smartctl -a'. A command that is tried again can take seconds."

- id: link-saturated
  severity: medium
  table: links
  when: elapsed_s >= 0.5 and used_share >= 0.8
  where: "{link}"
  evidence: "It ran at {used_share} of its speed: {received_bytes_per_s} in and {sent_bytes_per_s} out."
  advice: Send less, compress it, or use a faster link.

# Frames of protocols that nothing here speaks, such as a switch's announcements, count as drops too.
- id: packet-loss
  severity: medium
  table: links
  when: errors + drops >= 10 and (errors >= 10 or drops >= 5 * elapsed_s) and errors + drops >= 0.01 * elapsed_s * (received_packets_per_s + sent_packets_per_s)
  where: "{link}"
  evidence: "It had {errors} errors and dropped {drops} packets."
  advice: "'ethtool -S {link}' gives the cause. Errors point to the cable or port, and drops to small rings (ethtool -G)."

- id: tcp-resends
  severity: medium
  table: protocols
  when: resent_share >= 0.02 and resent_share * segments_per_s * elapsed_s >= 20
  evidence: "TCP sent {resent_share} of its segments again."
  advice: "Packets are lost on the way, or a peer is overloaded. 'ss -ti' shows which connections."

- id: listen-overflow
  severity: medium
  table: protocols
  when: listen_drops > 0
  evidence: "Attempts to connect that a listening socket dropped: {listen_drops}. Each client tries again after a second."
  advice: Accept faster, or raise the backlog that the server gives to listen() and net.core.somaxconn.

- id: udp-overflow
  severity: medium
  table: protocols
  when: udp_drops >= 10
  evidence: "{udp_drops} datagrams found a socket's buffer full."
  advice: Read faster, or raise SO_RCVBUF and net.core.rmem_max.

- id: power-saving
  severity: low
  when: saves_power
  evidence: The CPUs' governor or energy preference favours saving power.
  advice: "If speed matters more: sudo cpupower frequency-set -g performance. 'sonde turbostat' shows the frequencies."

- id: small-pages
  severity: low
  table: memory
  when: huge_pages_off and peak_resident_bytes >= 4000000000 and anonymous_bytes >= 4000000000 and huge_bytes < 0.1 * anonymous_bytes
  evidence: "Of {anonymous_bytes} of processes' own memory, {huge_bytes} is in huge pages."
  advice: >-
    Programs that range over much memory often gain from them. Try madvise in
    /sys/kernel/mm/transparent_hugepage/enabled with GLIBC_TUNABLES=glibc.malloc.hugetlb=1, and measure.

- id: numa-balancing
  severity: low
  table: memory
  when: numa_migrated_bytes_per_s >= 50000000
  evidence: "The kernel moved memory between nodes at {numa_migrated_bytes_per_s}."
  advice: Bind programs to nodes with numactl. Once they are bound, set kernel.numa_balancing=0.

- id: reclaim-by-node
  severity: low
  when: reclaims_by_node
  evidence: vm.zone_reclaim_mode is set, so a full node drops its file cache before another node's memory is used.
  advice: Unless every program fits in one node, set it to 0.

- id: slow-clock
  severity: medium
  when: slow_clock
  evidence: The clock source is a device, so each reading of the time takes a microsecond or more.
  advice: "'dmesg | grep -i tsc' tells why the kernel gave up the CPU's own counter."
