// The records of a recording. docs/recording-format.md describes how they are stored.
//
// Those that start with a time are streamed, checkpoints aside. The rest are definitions: numbered from 1
// within their kind, in the order written, and held in memory by a reader. An Id of 0 refers to nothing.
// Times count from the start of collection.
#pragma once

#include <stddef.h>
#include <stdint.h>

typedef uint32_t Id;

// These numbers are on disk. A record refers only to kinds before its own, or to earlier ones of its kind.
typedef enum {
    RECORD_TEXT,
    RECORD_MODULE,
    RECORD_SYMBOL,
    RECORD_FRAME,
    RECORD_STACK,
    RECORD_FUNCTION,
    RECORD_LOCATION,
    RECORD_PLACE,
    RECORD_THREAD,
    RECORD_SOURCE_LINE,
    RECORD_CODE,
    RECORD_NOTE,
    RECORD_CHECKPOINT,
    RECORD_SAMPLE,
    RECORD_SERIES,
    RECORD_READING,
    RECORD_LOCK,
    RECORD_LOCK_USE,
    RECORD_LOCK_STACK,
    RECORD_SPAN,
    RECORD_SYSCALLS,
    RECORD_OBJECT,
    RECORD_ACCESS,
    // Of MPI and OpenMP: see hpc_records.h.
    RECORD_RANK,
    RECORD_ACTIVITY,
    RECORD_ACTIVITY_USE,
    RECORD_MESSAGE_SIZE,
    RECORD_PAIR,
    RECORD_COMMUNICATOR,
    RECORD_EVENTS,
    RECORD_WORK,
    RECORD_BLOCK,
    RECORD_BLOCK_RUNS,
    RECORD_BLOCK_TIME,
    RECORD_MARKED,
    RECORD_MISSES,
    RECORD_KIND_COUNT,
} RecordKind;

// Any bytes. A reader puts a NUL after them.
typedef struct {
    const char *bytes;
    uint32_t size;
} TextRecord;

typedef enum { MODULE_FILE, MODULE_KERNEL, MODULE_JIT, MODULE_UNKNOWN } ModuleKind;

typedef struct {
    Id path;
    Id build_id;
    uint32_t kind; // a ModuleKind
} ModuleRecord;

// With no name, a function known only by its bounds; with no size either, the rest of the module.
typedef struct {
    Id module;
    Id name; // the linkage name
    uint64_t start;
    uint64_t size;
} SymbolRecord;

// An instruction: the one sampled or, in a caller, the last byte of the call.
typedef struct {
    Id symbol;
    uint64_t offset;
} FrameRecord;

// A frame called from the stack `parent`. A stack with no frame is the root of stacks that were cut short.
typedef struct {
    Id parent;
    Id frame;
} StackRecord;

// A function as the debug information declares it.
typedef struct {
    Id name;
    Id file;
    uint32_t line;
} FunctionRecord;

// Readers follow no longer chains of inlined calls.
enum { INLINE_DEPTH_MAX = 256 };

// A line of a function, which is inlined at the location `caller` if it has one.
typedef struct {
    Id caller;
    Id function;
    Id file;
    uint32_t line;
} LocationRecord;

enum { PLACE_UNOPTIMISED = 1 };

// Where a frame is in the source. It may come long after the frame, or never.
typedef struct {
    Id frame;
    Id location;
    uint32_t flags;
} PlaceRecord;

// A thread under one name: it gets another record when it is renamed.
typedef struct {
    uint32_t pid;
    uint32_t tid;
    Id name;
} ThreadRecord;

// Each module has its own: two containers may have different files at one path.
typedef struct {
    Id file;
    uint32_t line;
    Id text;
    Id module;
} SourceLineRecord;

// The machine code of a symbol from `offset` on, which is the start of an instruction.
typedef struct {
    Id symbol;
    uint64_t offset;
    Id bytes;
} CodeRecord;

typedef struct {
    Id text;
} NoteRecord;

// Totals from the start until `time_ns`.
typedef struct {
    uint64_t time_ns;
    uint64_t cpu_ns;      // the target's CPU time as the kernel counted it
    uint64_t system_ns;   // the part of it that was spent in the kernel
    uint64_t lost;        // records that the kernel had no room for
    uint64_t throttles;   // times that the kernel paused sampling
    uint64_t tasks;       // threads and processes that ended
    uint64_t runnable_ns; // the time that a program's threads were seen to have waited for a CPU
} CheckpointRecord;

#define SAMPLE_CPU_UNKNOWN UINT32_MAX
// A sample's time is stored in steps of this.
#define SAMPLE_TIME_STEP_NS 100000

typedef struct {
    uint64_t time_ns;
    uint64_t weight; // the period: how much of the event the sample stands for
    Id stack;
    Id thread;
    uint32_t cpu;
    uint32_t event; // an index into the session's events
} SampleRecord;

typedef enum {
    SERIES_TOTAL,  // each reading is what it grew by, as with cycles: it adds up over time and places
    SERIES_AMOUNT, // each is a state that adds up over places, as with watts
    SERIES_LEVEL,  // each is a state that does not, as with degrees
} SeriesKind;

#define SERIES_CPU_NONE UINT32_MAX

// Something that is read from time to time: a counter, a sensor, a figure of the kernel's.
typedef struct {
    Id name;
    Id instance; // which one of several: a PMU, a disk, a sensor
    Id source;   // how it is read, in a word or two
    Id thread;   // whose it is; a process goes by its first thread
    uint32_t cpu;
    uint32_t kind;  // a SeriesKind
    uint32_t group; // counters that ran together share a number other than 0
    double scale;   // from a reading's value to base units
} SeriesRecord;

typedef struct {
    uint64_t time_ns; // the start of its period as planned, which files it under an interval
    uint64_t span_ns; // the period's true length
    Id series;
    int64_t value;
    uint64_t enabled_ns; // of a counter: how long it was wanted, and how long it counted
    uint64_t running_ns;
} ReadingRecord;

typedef enum {
    LOCK_MUTEX,
    LOCK_READ_WRITE,
    LOCK_SPIN,
    LOCK_SEMAPHORE, // that starts above 0, and so guards something
    LOCK_FUTEX,     // of a runtime's own: only its waiters' stacks tell what for
    LOCK_SIGNAL,    // any other semaphore
    LOCK_CONDITION,
    LOCK_BARRIER,
    LOCK_SLEEP,
    LOCK_KIND_COUNT,
} LockKind;

// Anything that threads wait for in one process. Its name is the best of what it has.
typedef struct {
    uint32_t pid;
    uint32_t kind;   // a LockKind
    Id variable;     // a symbol: the static variable that holds it or, with no name, the module
    uint64_t offset; // in that
    Id made;         // a frame: the call that initialised it
    Id first;        // a stack: the first that waited for it
} LockRecord;

// What happened to a lock in the period that starts at `time_ns`.
typedef struct {
    uint64_t time_ns;
    Id lock;
    uint64_t waits; // that began
    uint64_t waited_ns;
    uint64_t longest_ns;
    uint64_t holds; // 0 if they were not timed
    uint64_t held_ns;
    // Of a futex: the waits that were made as a mutex makes them. Of a semaphore: above 0 after its first
    // wait.
    uint64_t mutex_waits;
    uint32_t most_waiters;
    uint64_t stuck_ns; // the age of the oldest wait that went on when collection ended
} LockUseRecord;

typedef enum { ROLE_WAITER, ROLE_HOLDER } LockRole;

// One stack's part in that, estimated from a sample of the waits and holds.
typedef struct {
    uint64_t time_ns;
    Id lock;
    uint32_t role; // a LockRole
    Id stack;
    uint64_t waited_ns; // by a waiter itself, or by others for a holder
    uint64_t holds;
    uint64_t held_ns;
    uint64_t for_long_ns; // the part of `waited_ns` that was for holds of 20 µs or more
} LockStackRecord;

typedef enum {
    SPAN_RUNNING,
    SPAN_RUNNABLE,
    SPAN_BLOCKED,
    SPAN_UNKNOWN, // records were lost
    // No span, but a sum: so much of the thread's blocked time of late was a wait for a CPU after a wakeup
    // that was not seen.
    SPAN_HIDDEN_DELAY,
} SpanState;

typedef enum {
    END_NONE,   // it goes on, or what ended it was not seen
    END_BLOCKS, // these two end a run
    END_PREEMPTED,
    END_RUNS,      // of a blocked span: its wakeup was not seen
    END_WOKEN,     // by `waker`, if that is known
    END_INTERRUPT, // woken by a timer or a device
    END_EXITS,
} SpanEnd;

// A thread's time in one state. Each flush cuts the spans under way, so none is longer than SPAN_NS_MAX.
typedef struct {
    uint64_t time_ns; // of its end
    uint64_t length_ns;
    uint64_t earlier_ns; // how long it had lasted when it was last cut
    Id thread;
    uint32_t state;      // a SpanState
    uint32_t end;        // a SpanEnd
    uint32_t cpu;        // where it ran, went on to run or, if neither, last ran; or SAMPLE_CPU_UNKNOWN
    uint32_t moved_from; // at the start of a run: 1 more than the CPU of the last one, if that was another
    Id stack;            // where it blocked
    Id waker;
} SpanRecord;

#define SPAN_NS_MAX UINT64_C(1000000000)
// Shorter blocks have stacks only from a tracepoint, and in a storm of switches only some of them.
#define SPAN_LONG_NS UINT64_C(50000000)

// The calls of one name that a thread ended within one tick.
typedef struct {
    uint64_t time_ns; // within that tick
    Id thread;
    Id name;
    uint64_t calls;
    uint64_t errors;
    uint64_t total_ns; // the part of calls, ended or not, that lies in the tick
    uint64_t longest_ns;
} SyscallsRecord;

typedef enum { OBJECT_VARIABLE, OBJECT_HEAP, OBJECT_STACK, OBJECT_MAPPING } ObjectKind;

// A piece of one process's data.
typedef struct {
    uint32_t pid;
    uint32_t kind;  // an ObjectKind
    Id variable;    // a symbol: a static variable or, with no name, the rest of its module's data
    Id name;        // a text: a mapping's path
    Id made;        // a stack: the call that allocated a heap block
    Id thread;      // whose stack it is
    uint64_t start; // 0, like the size, for the lesser heap blocks of one call together
    uint64_t size;
} ObjectRecord;

// What served an access.
typedef enum {
    SERVED_UNKNOWN,
    SERVED_L1,
    SERVED_L2,
    SERVED_L3,         // or a system cache
    SERVED_PEER_CACHE, // another core's
    SERVED_REMOTE_CACHE,
    SERVED_MEMORY,
    SERVED_REMOTE_MEMORY,
    SERVED_DEVICE,
    SERVED_COUNT,
} Served;

typedef enum {
    ACCESS_LOAD = 1,
    ACCESS_STORE = 2,
    ACCESS_ATOMIC = 4,
    ACCESS_L1_MISS = 8,
    ACCESS_LLC_MISS = 16,
    ACCESS_TLB_MISS = 32,     // the page tables were walked
    ACCESS_REMOTE = 64,       // as the hardware draws the line: Arm at the socket, AMD and Intel at the node
    ACCESS_MODIFIED = 128,    // it found the line modified in another cache
    ACCESS_FIRST_TOUCH = 256, // a page fault
    ACCESS_CHASED = 512,      // in its loop, each address comes from what the last turn loaded
} AccessFlags;

#define ACCESS_NODE_UNKNOWN UINT32_MAX

// A sampled load or store: see recording/accesses.h. What its source does not tell is 0.
typedef struct {
    SampleRecord sample; // its stack starts at the instruction that made the access
    uint64_t address;
    int64_t stride;   // from this instruction's address to its next
    uint32_t size;    // in bytes
    uint32_t latency; // in cycles
    uint32_t served;  // a Served
    uint32_t flags;   // of AccessFlags
    uint32_t node;    // that holds the data, or ACCESS_NODE_UNKNOWN
    Id object;
} AccessRecord;

// What instructions do, as isa/instruction.h counts it.
typedef struct {
    uint64_t instructions;
    uint64_t double_flops; // with x87's
    uint64_t single_flops;
    uint64_t half_flops;
    // These are parts of the sum of those three.
    uint64_t fused_flops;
    uint64_t masked_flops; // counted as if every lane were active
    uint64_t flops_128;    // in vectors of up to so many bits; the rest are scalar
    uint64_t flops_256;
    uint64_t flops_512; // or more
    uint64_t loaded_bytes;
    uint64_t stored_bytes;
    uint64_t masked_bytes; // the part of those two that was counted as if every lane were active
} WorkRecord;

enum {
    BLOCK_GOES_ON = 1,
    BLOCK_BRANCHES = 2,
    BLOCK_JUMPS_ANYWHERE = 4,
    BLOCK_IS_TRACED = 8, // a copy for bursts of tracing, whose time is the translator's
};

// Instructions that the translator counts as one: see recording/counted.h. Blocks may overlap. One of size 0
// stands for a round of the string instruction at `frame`.
typedef struct {
    Id frame;
    Id last_frame;
    uint32_t size;
    uint32_t flags; // where it may lead
    int64_t target; // with BLOCK_BRANCHES: from its start
    Id work;        // of one run
} BlockRecord;

// Runs, marked regions and misses are filed under multiples of this.
#define COUNTS_PERIOD_NS UINT64_C(500000000)

// How often a process ran a block in the period that starts at `time_ns`.
typedef struct {
    uint64_t time_ns;
    Id block;
    Id thread; // its first
    uint64_t runs;
} BlockRunsRecord;

typedef enum {
    TIME_COUNTED,    // in translated code
    TIME_KERNEL,     // in a system call or a fault
    TIME_TRANSLATOR, // translating, looking up, counting or tracing
    TIME_NATIVE,     // in code that was not translated, and so not counted
    TIME_KIND_COUNT,
} TimeKind;

// What a sample of a translated program fell in. It has a SampleRecord too.
typedef struct {
    uint64_t time_ns;
    uint64_t weight;
    Id thread;
    Id frame;      // the program's own instruction; 0 for TIME_TRANSLATOR, or where none is known
    uint32_t kind; // a TimeKind
    Id label;      // of the marked region that the thread started last and is still in
} BlockTimeRecord;

// What a thread did between the markers of one label, in the calls that ended in the period.
typedef struct {
    uint64_t time_ns;
    Id thread;
    Id label;
    uint64_t calls;
    uint64_t wall_ns;
    uint64_t cpu_ns;
    Id work;
} MarkedRecord;

enum { CACHE_LEVELS_MAX = 3 };

// What a model of the caches (recording/caches.h) made of one instruction's accesses to one object, since the
// last such record. All that follows `traced` is scaled up to `accesses`, and is unknown if `traced` is 0.
typedef struct {
    uint64_t time_ns;
    Id frame;
    Id process; // its first thread
    Id object;
    uint64_t accesses;
    uint64_t traced;                         // how many accesses the figures rest on
    uint64_t misses[CACHE_LEVELS_MAX];       // lines brought into each level
    uint64_t written_back[CACHE_LEVELS_MAX]; // changed lines that leave it
    uint64_t tlb_misses;
    uint64_t unused_bytes; // of the lines that it brought into L1, until they left
    int64_t stride;        // from its last address, at most misses; or 0
} MissesRecord;
