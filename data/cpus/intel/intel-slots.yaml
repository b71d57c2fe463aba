# From Ice Lake on, the core itself divides its slots. The kernel gives the parts only in a group that `slots`
# leads. They come from 8-bit fractions, so they are divided by their own sum.

events:
  topdown.slots: { code: "core/event=0x00,umask=0x04/", also: slots, must_count: true, counters: 0 }
  topdown-retiring: { code: "core/event=0x00,umask=0x80/", leader: topdown.slots, counters: 0 }
  topdown-bad-spec: { code: "core/event=0x00,umask=0x81/", leader: topdown.slots, counters: 0 }
  topdown-fe-bound: { code: "core/event=0x00,umask=0x82/", leader: topdown.slots, counters: 0 }
  topdown-be-bound: { code: "core/event=0x00,umask=0x83/", leader: topdown.slots, counters: 0 }
  exe_activity.bound_on_stores: "core/event=0xa6,umask=0x40,cmask=2/"

metrics:
  helper:
    all_slots: topdown-retiring + topdown-bad-spec + topdown-fe-bound + topdown-be-bound
    # Operations that the front end dropped are bad speculation, though the core counts them as its stalls.
    dropped_slots: int_misc.uop_dropping / topdown.slots
    retiring_slots: topdown-retiring / all_slots
    frontend_slots: topdown-fe-bound / all_slots - dropped_slots
    wasted_slots: max(1 - (frontend_slots + backend_slots + retiring_slots), 0)
