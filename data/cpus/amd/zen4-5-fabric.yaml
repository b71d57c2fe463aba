# The data fabric of Zen 4 and Zen 5. Each channel, I/O hub and link has an event of its own, 0x40 after the last,
# and a beat is 64 bytes.
pmus:
  df:
    names: amd_df
    counters: 16
    scope: package
    format: { event: "config:0-7,32-37", umask: "config:8-15,24-27" }
    absent: "load its driver: sudo modprobe amd_uncore"

events:
  local_or_remote_socket_read_data_beats_dram_0: df/event=0x01f,umask=0xffe/
  local_or_remote_socket_read_data_beats_dram_1: df/event=0x05f,umask=0xffe/
  local_or_remote_socket_read_data_beats_dram_2: df/event=0x09f,umask=0xffe/
  local_or_remote_socket_read_data_beats_dram_3: df/event=0x0df,umask=0xffe/
  local_or_remote_socket_read_data_beats_dram_4: df/event=0x11f,umask=0xffe/
  local_or_remote_socket_read_data_beats_dram_5: df/event=0x15f,umask=0xffe/
  local_or_remote_socket_read_data_beats_dram_6: df/event=0x19f,umask=0xffe/
  local_or_remote_socket_read_data_beats_dram_7: df/event=0x1df,umask=0xffe/
  local_or_remote_socket_read_data_beats_dram_8: df/event=0x21f,umask=0xffe/
  local_or_remote_socket_read_data_beats_dram_9: df/event=0x25f,umask=0xffe/
  local_or_remote_socket_read_data_beats_dram_10: df/event=0x29f,umask=0xffe/
  local_or_remote_socket_read_data_beats_dram_11: df/event=0x2df,umask=0xffe/

  local_socket_read_data_beats_dram_0: { code: "df/event=0x01f,umask=0x7fe/", also: local_processor_read_data_beats_cs0 }
  local_socket_read_data_beats_dram_1: { code: "df/event=0x05f,umask=0x7fe/", also: local_processor_read_data_beats_cs1 }
  local_socket_read_data_beats_dram_2: { code: "df/event=0x09f,umask=0x7fe/", also: local_processor_read_data_beats_cs2 }
  local_socket_read_data_beats_dram_3: { code: "df/event=0x0df,umask=0x7fe/", also: local_processor_read_data_beats_cs3 }
  local_socket_read_data_beats_dram_4: { code: "df/event=0x11f,umask=0x7fe/", also: local_processor_read_data_beats_cs4 }
  local_socket_read_data_beats_dram_5: { code: "df/event=0x15f,umask=0x7fe/", also: local_processor_read_data_beats_cs5 }
  local_socket_read_data_beats_dram_6: { code: "df/event=0x19f,umask=0x7fe/", also: local_processor_read_data_beats_cs6 }
  local_socket_read_data_beats_dram_7: { code: "df/event=0x1df,umask=0x7fe/", also: local_processor_read_data_beats_cs7 }
  local_socket_read_data_beats_dram_8: { code: "df/event=0x21f,umask=0x7fe/", also: local_processor_read_data_beats_cs8 }
  local_socket_read_data_beats_dram_9: { code: "df/event=0x25f,umask=0x7fe/", also: local_processor_read_data_beats_cs9 }
  local_socket_read_data_beats_dram_10: { code: "df/event=0x29f,umask=0x7fe/", also: local_processor_read_data_beats_cs10 }
  local_socket_read_data_beats_dram_11: { code: "df/event=0x2df,umask=0x7fe/", also: local_processor_read_data_beats_cs11 }

  remote_socket_read_data_beats_dram_0: { code: "df/event=0x01f,umask=0xbfe/", also: remote_processor_read_data_beats_cs0 }
  remote_socket_read_data_beats_dram_1: { code: "df/event=0x05f,umask=0xbfe/", also: remote_processor_read_data_beats_cs1 }
  remote_socket_read_data_beats_dram_2: { code: "df/event=0x09f,umask=0xbfe/", also: remote_processor_read_data_beats_cs2 }
  remote_socket_read_data_beats_dram_3: { code: "df/event=0x0df,umask=0xbfe/", also: remote_processor_read_data_beats_cs3 }
  remote_socket_read_data_beats_dram_4: { code: "df/event=0x11f,umask=0xbfe/", also: remote_processor_read_data_beats_cs4 }
  remote_socket_read_data_beats_dram_5: { code: "df/event=0x15f,umask=0xbfe/", also: remote_processor_read_data_beats_cs5 }
  remote_socket_read_data_beats_dram_6: { code: "df/event=0x19f,umask=0xbfe/", also: remote_processor_read_data_beats_cs6 }
  remote_socket_read_data_beats_dram_7: { code: "df/event=0x1df,umask=0xbfe/", also: remote_processor_read_data_beats_cs7 }
  remote_socket_read_data_beats_dram_8: { code: "df/event=0x21f,umask=0xbfe/", also: remote_processor_read_data_beats_cs8 }
  remote_socket_read_data_beats_dram_9: { code: "df/event=0x25f,umask=0xbfe/", also: remote_processor_read_data_beats_cs9 }
  remote_socket_read_data_beats_dram_10: { code: "df/event=0x29f,umask=0xbfe/", also: remote_processor_read_data_beats_cs10 }
  remote_socket_read_data_beats_dram_11: { code: "df/event=0x2df,umask=0xbfe/", also: remote_processor_read_data_beats_cs11 }

  local_or_remote_socket_write_data_beats_dram_0: df/event=0x01f,umask=0xfff/
  local_or_remote_socket_write_data_beats_dram_1: df/event=0x05f,umask=0xfff/
  local_or_remote_socket_write_data_beats_dram_2: df/event=0x09f,umask=0xfff/
  local_or_remote_socket_write_data_beats_dram_3: df/event=0x0df,umask=0xfff/
  local_or_remote_socket_write_data_beats_dram_4: df/event=0x11f,umask=0xfff/
  local_or_remote_socket_write_data_beats_dram_5: df/event=0x15f,umask=0xfff/
  local_or_remote_socket_write_data_beats_dram_6: df/event=0x19f,umask=0xfff/
  local_or_remote_socket_write_data_beats_dram_7: df/event=0x1df,umask=0xfff/
  local_or_remote_socket_write_data_beats_dram_8: df/event=0x21f,umask=0xfff/
  local_or_remote_socket_write_data_beats_dram_9: df/event=0x25f,umask=0xfff/
  local_or_remote_socket_write_data_beats_dram_10: df/event=0x29f,umask=0xfff/
  local_or_remote_socket_write_data_beats_dram_11: df/event=0x2df,umask=0xfff/

  local_socket_write_data_beats_dram_0: { code: "df/event=0x01f,umask=0x7ff/", also: local_processor_write_data_beats_cs0 }
  local_socket_write_data_beats_dram_1: { code: "df/event=0x05f,umask=0x7ff/", also: local_processor_write_data_beats_cs1 }
  local_socket_write_data_beats_dram_2: { code: "df/event=0x09f,umask=0x7ff/", also: local_processor_write_data_beats_cs2 }
  local_socket_write_data_beats_dram_3: { code: "df/event=0x0df,umask=0x7ff/", also: local_processor_write_data_beats_cs3 }
  local_socket_write_data_beats_dram_4: { code: "df/event=0x11f,umask=0x7ff/", also: local_processor_write_data_beats_cs4 }
  local_socket_write_data_beats_dram_5: { code: "df/event=0x15f,umask=0x7ff/", also: local_processor_write_data_beats_cs5 }
  local_socket_write_data_beats_dram_6: { code: "df/event=0x19f,umask=0x7ff/", also: local_processor_write_data_beats_cs6 }
  local_socket_write_data_beats_dram_7: { code: "df/event=0x1df,umask=0x7ff/", also: local_processor_write_data_beats_cs7 }
  local_socket_write_data_beats_dram_8: { code: "df/event=0x21f,umask=0x7ff/", also: local_processor_write_data_beats_cs8 }
  local_socket_write_data_beats_dram_9: { code: "df/event=0x25f,umask=0x7ff/", also: local_processor_write_data_beats_cs9 }
  local_socket_write_data_beats_dram_10: { code: "df/event=0x29f,umask=0x7ff/", also: local_processor_write_data_beats_cs10 }
  local_socket_write_data_beats_dram_11: { code: "df/event=0x2df,umask=0x7ff/", also: local_processor_write_data_beats_cs11 }

  remote_socket_write_data_beats_dram_0: { code: "df/event=0x01f,umask=0xbff/", also: remote_processor_write_data_beats_cs0 }
  remote_socket_write_data_beats_dram_1: { code: "df/event=0x05f,umask=0xbff/", also: remote_processor_write_data_beats_cs1 }
  remote_socket_write_data_beats_dram_2: { code: "df/event=0x09f,umask=0xbff/", also: remote_processor_write_data_beats_cs2 }
  remote_socket_write_data_beats_dram_3: { code: "df/event=0x0df,umask=0xbff/", also: remote_processor_write_data_beats_cs3 }
  remote_socket_write_data_beats_dram_4: { code: "df/event=0x11f,umask=0xbff/", also: remote_processor_write_data_beats_cs4 }
  remote_socket_write_data_beats_dram_5: { code: "df/event=0x15f,umask=0xbff/", also: remote_processor_write_data_beats_cs5 }
  remote_socket_write_data_beats_dram_6: { code: "df/event=0x19f,umask=0xbff/", also: remote_processor_write_data_beats_cs6 }
  remote_socket_write_data_beats_dram_7: { code: "df/event=0x1df,umask=0xbff/", also: remote_processor_write_data_beats_cs7 }
  remote_socket_write_data_beats_dram_8: { code: "df/event=0x21f,umask=0xbff/", also: remote_processor_write_data_beats_cs8 }
  remote_socket_write_data_beats_dram_9: { code: "df/event=0x25f,umask=0xbff/", also: remote_processor_write_data_beats_cs9 }
  remote_socket_write_data_beats_dram_10: { code: "df/event=0x29f,umask=0xbff/", also: remote_processor_write_data_beats_cs10 }
  remote_socket_write_data_beats_dram_11: { code: "df/event=0x2df,umask=0xbff/", also: remote_processor_write_data_beats_cs11 }

  local_socket_upstream_read_data_beats_io_0: { code: "df/event=0x81f,umask=0x7fe/", also: local_socket_upstream_read_beats_iom0 }
  local_socket_upstream_read_data_beats_io_1: { code: "df/event=0x85f,umask=0x7fe/", also: local_socket_upstream_read_beats_iom1 }
  local_socket_upstream_read_data_beats_io_2: { code: "df/event=0x89f,umask=0x7fe/", also: local_socket_upstream_read_beats_iom2 }
  local_socket_upstream_read_data_beats_io_3: { code: "df/event=0x8df,umask=0x7fe/", also: local_socket_upstream_read_beats_iom3 }

  local_socket_upstream_write_data_beats_io_0: { code: "df/event=0x81f,umask=0x7ff/", also: local_socket_upstream_write_beats_iom0 }
  local_socket_upstream_write_data_beats_io_1: { code: "df/event=0x85f,umask=0x7ff/", also: local_socket_upstream_write_beats_iom1 }
  local_socket_upstream_write_data_beats_io_2: { code: "df/event=0x89f,umask=0x7ff/", also: local_socket_upstream_write_beats_iom2 }
  local_socket_upstream_write_data_beats_io_3: { code: "df/event=0x8df,umask=0x7ff/", also: local_socket_upstream_write_beats_iom3 }

  remote_socket_upstream_read_data_beats_io_0: { code: "df/event=0x81f,umask=0xbfe/", also: remote_socket_upstream_read_beats_iom0 }
  remote_socket_upstream_read_data_beats_io_1: { code: "df/event=0x85f,umask=0xbfe/", also: remote_socket_upstream_read_beats_iom1 }
  remote_socket_upstream_read_data_beats_io_2: { code: "df/event=0x89f,umask=0xbfe/", also: remote_socket_upstream_read_beats_iom2 }
  remote_socket_upstream_read_data_beats_io_3: { code: "df/event=0x8df,umask=0xbfe/", also: remote_socket_upstream_read_beats_iom3 }

  remote_socket_upstream_write_data_beats_io_0: { code: "df/event=0x81f,umask=0xbff/", also: remote_socket_upstream_write_beats_iom0 }
  remote_socket_upstream_write_data_beats_io_1: { code: "df/event=0x85f,umask=0xbff/", also: remote_socket_upstream_write_beats_iom1 }
  remote_socket_upstream_write_data_beats_io_2: { code: "df/event=0x89f,umask=0xbff/", also: remote_socket_upstream_write_beats_iom2 }
  remote_socket_upstream_write_data_beats_io_3: { code: "df/event=0x8df,umask=0xbff/", also: remote_socket_upstream_write_beats_iom3 }

metrics:
  helper:
    dram_read_beats: >-
      local_or_remote_socket_read_data_beats_dram_0 + local_or_remote_socket_read_data_beats_dram_1 +
      local_or_remote_socket_read_data_beats_dram_2 + local_or_remote_socket_read_data_beats_dram_3 +
      local_or_remote_socket_read_data_beats_dram_4 + local_or_remote_socket_read_data_beats_dram_5 +
      local_or_remote_socket_read_data_beats_dram_6 + local_or_remote_socket_read_data_beats_dram_7 +
      local_or_remote_socket_read_data_beats_dram_8 + local_or_remote_socket_read_data_beats_dram_9 +
      local_or_remote_socket_read_data_beats_dram_10 + local_or_remote_socket_read_data_beats_dram_11
    local_read_beats: >-
      local_socket_read_data_beats_dram_0 + local_socket_read_data_beats_dram_1 +
      local_socket_read_data_beats_dram_2 + local_socket_read_data_beats_dram_3 +
      local_socket_read_data_beats_dram_4 + local_socket_read_data_beats_dram_5 +
      local_socket_read_data_beats_dram_6 + local_socket_read_data_beats_dram_7 +
      local_socket_read_data_beats_dram_8 + local_socket_read_data_beats_dram_9 +
      local_socket_read_data_beats_dram_10 + local_socket_read_data_beats_dram_11
    remote_read_beats: >-
      remote_socket_read_data_beats_dram_0 + remote_socket_read_data_beats_dram_1 +
      remote_socket_read_data_beats_dram_2 + remote_socket_read_data_beats_dram_3 +
      remote_socket_read_data_beats_dram_4 + remote_socket_read_data_beats_dram_5 +
      remote_socket_read_data_beats_dram_6 + remote_socket_read_data_beats_dram_7 +
      remote_socket_read_data_beats_dram_8 + remote_socket_read_data_beats_dram_9 +
      remote_socket_read_data_beats_dram_10 + remote_socket_read_data_beats_dram_11
    dram_write_beats: >-
      local_or_remote_socket_write_data_beats_dram_0 + local_or_remote_socket_write_data_beats_dram_1 +
      local_or_remote_socket_write_data_beats_dram_2 + local_or_remote_socket_write_data_beats_dram_3 +
      local_or_remote_socket_write_data_beats_dram_4 + local_or_remote_socket_write_data_beats_dram_5 +
      local_or_remote_socket_write_data_beats_dram_6 + local_or_remote_socket_write_data_beats_dram_7 +
      local_or_remote_socket_write_data_beats_dram_8 + local_or_remote_socket_write_data_beats_dram_9 +
      local_or_remote_socket_write_data_beats_dram_10 + local_or_remote_socket_write_data_beats_dram_11
    local_write_beats: >-
      local_socket_write_data_beats_dram_0 + local_socket_write_data_beats_dram_1 +
      local_socket_write_data_beats_dram_2 + local_socket_write_data_beats_dram_3 +
      local_socket_write_data_beats_dram_4 + local_socket_write_data_beats_dram_5 +
      local_socket_write_data_beats_dram_6 + local_socket_write_data_beats_dram_7 +
      local_socket_write_data_beats_dram_8 + local_socket_write_data_beats_dram_9 +
      local_socket_write_data_beats_dram_10 + local_socket_write_data_beats_dram_11
    remote_write_beats: >-
      remote_socket_write_data_beats_dram_0 + remote_socket_write_data_beats_dram_1 +
      remote_socket_write_data_beats_dram_2 + remote_socket_write_data_beats_dram_3 +
      remote_socket_write_data_beats_dram_4 + remote_socket_write_data_beats_dram_5 +
      remote_socket_write_data_beats_dram_6 + remote_socket_write_data_beats_dram_7 +
      remote_socket_write_data_beats_dram_8 + remote_socket_write_data_beats_dram_9 +
      remote_socket_write_data_beats_dram_10 + remote_socket_write_data_beats_dram_11

  df:
    dram_read_bandwidth_for_local_or_remote_socket:
      topic: DRAM bandwidth
      title: Read
      unit: bytes_per_second
      default: true
      formula: 64 * dram_read_beats / duration_time
      verify: memory_read_bytes / duration_time
    dram_read_bandwidth_for_local_socket:
      topic: DRAM bandwidth
      title: Read by this socket
      unit: bytes_per_second
      formula: 64 * local_read_beats / duration_time
    dram_read_bandwidth_for_remote_socket:
      topic: DRAM bandwidth
      title: Read by another socket
      unit: bytes_per_second
      formula: 64 * remote_read_beats / duration_time
    dram_write_bandwidth_for_local_or_remote_socket:
      topic: DRAM bandwidth
      title: Written
      unit: bytes_per_second
      default: true
      formula: 64 * dram_write_beats / duration_time
      verify: memory_written_bytes / duration_time
    dram_write_bandwidth_for_local_socket:
      topic: DRAM bandwidth
      title: Written by this socket
      unit: bytes_per_second
      formula: 64 * local_write_beats / duration_time
    dram_write_bandwidth_for_remote_socket:
      topic: DRAM bandwidth
      title: Written by another socket
      unit: bytes_per_second
      formula: 64 * remote_write_beats / duration_time
    upstream_dma_read_bandwidth_for_local_socket:
      topic: DMA by devices
      title: Read from this socket's memory
      unit: bytes_per_second
      formula: 64 * local_dma_read_beats / duration_time
    upstream_dma_write_bandwidth_for_local_socket:
      topic: DMA by devices
      title: Written to this socket's memory
      unit: bytes_per_second
      formula: 64 * local_dma_write_beats / duration_time
    upstream_dma_read_bandwidth_for_remote_socket:
      topic: DMA by devices
      title: Read from another socket's memory
      unit: bytes_per_second
      formula: 64 * remote_dma_read_beats / duration_time
    upstream_dma_write_bandwidth_for_remote_socket:
      topic: DMA by devices
      title: Written to another socket's memory
      unit: bytes_per_second
      formula: 64 * remote_dma_write_beats / duration_time
    cross_socket_outbound_data_bandwidth_for_local_socket:
      topic: Links between sockets (xGMI)
      title: Sent
      unit: bytes_per_second
      formula: 64 * link_outbound_beats / duration_time

  memory:
    # The controllers' own counters need not take turns. The fabric's stand in on kernels that lack them.
    ddr_read_bandwidth:
      unit: bytes_per_second
      formula: 64 * (umc_cas_cmd.rd if has_event(umc_cas_cmd.rd) else dram_read_beats) / duration_time
    ddr_write_bandwidth:
      unit: bytes_per_second
      formula: 64 * (umc_cas_cmd.wr if has_event(umc_cas_cmd.wr) else dram_write_beats) / duration_time
    local_reads: { unit: per_second, formula: local_read_beats / duration_time }
    local_writes: { unit: per_second, formula: local_write_beats / duration_time }
    cross_chip_reads: { unit: per_second, formula: remote_read_beats / duration_time }
    cross_chip_writes: { unit: per_second, formula: remote_write_beats / duration_time }
