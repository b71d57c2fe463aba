# A hybrid part. What it includes is of the P-cores alone, and the E-cores have metrics of their own.
title: Intel Core, Alder Lake to Meteor Lake
checked: tables
include: [memory-generic, golden-cove]

pmus:
  core:
    names: cpu_core
    core_type: P-core
  e_core:
    names: cpu_atom
    scope: cpu
    counters: 6
    format: { event: "config:0-7", umask: "config:8-15", edge: "config:18", inv: "config:23", cmask: "config:24-31" }

events:
  e_core.instructions:
    code: e_core/event=0xc0/
    also: cpu_atom/instructions/, cpu_atom/inst_retired.any/
    must_count: true
    counters: 0
  e_core.cycles:
    code: e_core/event=0x3c/
    also: cpu_atom/cycles/, cpu_atom/cpu-cycles/, cpu_clk_unhalted.core
    must_count: true
    counters: 0
  e_core.branch_misses: { code: e_core/event=0xc5/, precise: true }
  topdown_retiring.all: { code: e_core/event=0xc2/, also: cpu_atom/topdown-retiring/, must_count: true }
  topdown_fe_bound.all: { code: e_core/event=0x71/, also: cpu_atom/topdown-fe-bound/, must_count: true }
  topdown_fe_bound.frontend_latency: "e_core/event=0x71,umask=0x72/"
  topdown_bad_speculation.all: { code: e_core/event=0x73/, also: cpu_atom/topdown-bad-spec/, must_count: true }
  topdown_bad_speculation.mispredict: "e_core/event=0x73,umask=0x04/"
  topdown_be_bound.all: { code: e_core/event=0x74/, also: cpu_atom/topdown-be-bound/, must_count: true }
  topdown_be_bound.alloc_restrictions: "e_core/event=0x74,umask=0x01/"

metrics:
  helper:
    # Their sum holds for cores of any width.
    e_core_slots: topdown_retiring.all + topdown_fe_bound.all + topdown_bad_speculation.all + topdown_be_bound.all
    e_core_mispredict_part: topdown_bad_speculation.mispredict / topdown_bad_speculation.all
    e_core_latency_part: topdown_fe_bound.frontend_latency / topdown_fe_bound.all
    e_core_allocation_part: topdown_be_bound.alloc_restrictions / topdown_be_bound.all

  core, top-down:
    e_core_cycle_count:
      { title: Cycles on E-cores, topic: Speed, unit: count, formula: e_core.cycles, core_type: E-core }
    e_core_ipc:
      title: Instructions a cycle on E-cores
      topic: Speed
      formula: e_core.instructions / e_core.cycles
      core_type: E-core
      default: true

  top-down:
    e_core_bad_speculation:
      node: Bad Speculation
      core_type: E-core
      unit: ratio
      formula: topdown_bad_speculation.all / e_core_slots
    e_core_branch_mispredicts:
      node: Branch Mispredicts
      parent: Bad Speculation
      of_parent: true
      core_type: E-core
      unit: ratio
      formula: e_core_mispredict_part
      sample: e_core.branch_misses
    e_core_machine_clears:
      node: Machine Clears
      parent: Bad Speculation
      of_parent: true
      core_type: E-core
      unit: ratio
      formula: 1 - e_core_mispredict_part
    e_core_frontend_bound:
      node: Frontend Bound
      core_type: E-core
      unit: ratio
      formula: topdown_fe_bound.all / e_core_slots
      sample: topdown_fe_bound.all
    e_core_fetch_latency:
      node: Fetch Latency Bound
      parent: Frontend Bound
      of_parent: true
      core_type: E-core
      unit: ratio
      formula: e_core_latency_part
    e_core_fetch_bandwidth:
      node: Fetch Bandwidth Bound
      parent: Frontend Bound
      of_parent: true
      core_type: E-core
      unit: ratio
      formula: 1 - e_core_latency_part
    e_core_retiring:
      node: Retiring
      core_type: E-core
      unit: ratio
      formula: topdown_retiring.all / e_core_slots
      sample: e_core.instructions
    e_core_backend_bound:
      node: Backend Bound
      core_type: E-core
      unit: ratio
      formula: topdown_be_bound.all / e_core_slots
      sample: topdown_be_bound.all
    e_core_core_bound:
      node: Core Bound
      parent: Backend Bound
      of_parent: true
      core_type: E-core
      unit: ratio
      formula: e_core_allocation_part
    e_core_resource_bound:
      node: Resource Bound
      parent: Backend Bound
      of_parent: true
      core_type: E-core
      unit: ratio
      formula: 1 - e_core_allocation_part
