# What an EPYC's firmware tells through /dev/hsmp, from Zen 3 on. src/collect/power/hsmp.c reads it.
# Watts and bytes add up over sockets, and the rest are averaged.

events:
  hsmp_socket_power: hsmp/socket_power/
  hsmp_power_limit: hsmp/power_limit/
  hsmp_max_power_limit: hsmp/max_power_limit/
  hsmp_rail_power: hsmp/rail_power/
  hsmp_temperature: hsmp/temperature/
  hsmp_c0_residency: hsmp/c0_residency/
  hsmp_fabric_clock: hsmp/fabric_clock/
  hsmp_memory_clock: hsmp/memory_clock/
  hsmp_core_clock_limit: hsmp/core_clock_limit/
  hsmp_active_clock_limit: hsmp/active_clock_limit/
  hsmp_max_clock: hsmp/max_clock/
  hsmp_min_clock: hsmp/min_clock/
  hsmp_prochot: hsmp/prochot/
  hsmp_limited_by_heat: hsmp/limited_by_heat/
  hsmp_limited_by_current: hsmp/limited_by_current/
  hsmp_limited_by_power: hsmp/limited_by_power/
  hsmp_ddr_bandwidth: hsmp/ddr_bandwidth/
  hsmp_ddr_max_bandwidth: hsmp/ddr_max_bandwidth/
  hsmp_ddr_utilisation: hsmp/ddr_utilisation/
  hsmp_io_bandwidth: hsmp/io_bandwidth/
  hsmp_xgmi_bandwidth: hsmp/xgmi_bandwidth/

metrics:
  hsmp:
    socket_power:
      formula: hsmp_socket_power
      title: Socket power
      topic: Power
      unit: watts
      meaning: What the sockets draw.
    power_limit:
      formula: hsmp_power_limit
      title: Power limit
      topic: Power
      unit: watts
      meaning: The most that the firmware lets them draw.
    max_power_limit:
      formula: hsmp_max_power_limit
      title: Highest power limit
      topic: Power
      unit: watts
      meaning: How far that limit can be raised.
    rail_power:
      formula: hsmp_rail_power
      title: Rail power
      topic: Power
      unit: watts
      meaning: What the voltage regulators report for all rails.
    temperature:
      formula: hsmp_temperature
      title: Temperature
      topic: Power
      unit: celsius
      meaning: Only Trento reports it here; 'sonde turbostat' reads that of other parts.
    c0_residency:
      formula: hsmp_c0_residency
      title: C0 residency
      topic: Clocks
      unit: ratio
      meaning: The share of the time that the cores were awake.
    fabric_clock:
      formula: hsmp_fabric_clock
      title: Fabric clock
      topic: Clocks
      unit: hertz
      meaning: FCLK, the clock of the data fabric.
    memory_clock:
      formula: hsmp_memory_clock
      title: Memory clock
      topic: Clocks
      unit: hertz
      meaning: MCLK, which is half the transfer rate.
    core_clock_limit:
      formula: hsmp_core_clock_limit
      title: Core clock limit
      topic: Clocks
      unit: hertz
      meaning: The tightest limit on any core's clock.
    active_clock_limit:
      formula: hsmp_active_clock_limit
      title: Socket clock limit
      topic: Clocks
      unit: hertz
      meaning: The limit that now holds for the whole socket.
    max_clock:
      formula: hsmp_max_clock
      title: Highest clock
      topic: Clocks
      unit: hertz
      meaning: The fastest that the part runs.
    min_clock:
      formula: hsmp_min_clock
      title: Lowest clock
      topic: Clocks
      unit: hertz
      meaning: The slowest that the part runs.
    prochot:
      formula: hsmp_prochot
      title: PROCHOT
      topic: Throttling
      unit: ratio
      meaning: The share of the readings in which the board told the socket to slow down.
    limited_by_heat:
      formula: hsmp_limited_by_heat
      title: Limited by heat
      topic: Throttling
      unit: ratio
      meaning: The share of the readings in which temperature set the clock limit.
    limited_by_current:
      formula: hsmp_limited_by_current
      title: Limited by current
      topic: Throttling
      unit: ratio
      meaning: The share of the readings in which current set the clock limit.
    limited_by_power:
      formula: hsmp_limited_by_power
      title: Limited by power
      topic: Throttling
      unit: ratio
      meaning: The share of the readings in which the power limit set the clock limit.
    ddr_bandwidth:
      formula: hsmp_ddr_bandwidth
      title: DDR bandwidth
      topic: Bandwidth
      unit: bytes_per_second
      meaning: Reads and writes, in whole GB/s for each socket.
    ddr_max_bandwidth:
      formula: hsmp_ddr_max_bandwidth
      title: DDR maximum
      topic: Bandwidth
      unit: bytes_per_second
      meaning: What the fitted memory could carry in theory.
    ddr_utilisation:
      formula: hsmp_ddr_utilisation
      title: DDR utilisation
      topic: Bandwidth
      unit: ratio
      meaning: The bandwidth as a share of that maximum.
    io_bandwidth:
      formula: hsmp_io_bandwidth
      title: I/O link bandwidth
      topic: Bandwidth
      unit: bytes_per_second
      meaning: Both directions of the links P0 to P3, on Zen 4.
    xgmi_bandwidth:
      formula: hsmp_xgmi_bandwidth
      title: xGMI bandwidth
      topic: Bandwidth
      unit: bytes_per_second
      meaning: Both directions of the links G0 to G3 between sockets, on Zen 4.
