/* All that translated code and the run time share. Every module includes this file, so it stays small. */
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define EMU_INLINE static inline __attribute__((always_inline, unused))

enum { EMU_WARP_SIZE = 32, EMU_MAX_BLOCK_THREADS = 1024 };

typedef struct EmuBlock EmuBlock;
typedef struct EmuThread EmuThread;

typedef struct {
    uint32_t x, y, z;
} EmuDim;

/* Modules */

typedef enum { EMU_GLOBAL_VARIABLE, EMU_CONSTANT_VARIABLE, EMU_MANAGED_VARIABLE } EmuVariableKind;

typedef struct {
    const char *name;
    EmuVariableKind kind;
    uint64_t size, alignment;
    const void *image; /* Its first `image_size` bytes. The rest are zero. */
    uint64_t image_size;
    uint64_t address; /* Set when the module is loaded. */
} EmuVariable;

typedef struct {
    uint32_t offset, size;
} EmuParameter;

typedef struct {
    const char *name;
    /* One of these is set, unless the kernel is unsupported. */
    void (*run_thread)(EmuThread *thread);
    void (*run_block)(EmuBlock *block);
    const char *unsupported; /* Why a launch must stop the program: the instruction and its source line. */

    const EmuParameter *parameters;
    uint32_t parameter_count, parameter_bytes;
    uint32_t dynamic_shared_offset; /* Where static shared memory ends, aligned for the dynamic part. */
    uint32_t scratch_per_thread;    /* Bytes of EmuBlock.scratch for each thread, counted in pairs of warps. */
    uint64_t frame_bytes;           /* At least the host stack that its calls take, with each function counted once. */
    bool polls;                     /* It may call emu_loop() or emu_block_yield(). */

    /* What a GPU would report, and hold a launch to. Zero means none. */
    uint32_t registers, shared_bytes, local_bytes, constant_bytes;
    uint32_t max_threads;    /* .maxntid, multiplied out */
    EmuDim required_threads; /* .reqntid */
} EmuKernel;

typedef struct {
    const char *name;
    uint32_t architecture; /* 80 for sm_80 */
    const EmuKernel *kernels;
    uint32_t kernel_count;
    EmuVariable *variables;
    uint32_t variable_count;
    /* If set, writes the addresses that initialisers hold, once every variable has its own and its image. */
    void (*relocate)(void);
} EmuModule;

/* Grids, blocks and threads */

typedef struct {
    const EmuKernel *kernel;
    EmuDim size, block_size; /* %nctaid, %ntid */
    uint32_t block_threads;
    uint32_t dynamic_shared_bytes;
    const char *parameters; /* In host memory, aligned to 64 bytes. */
    uint64_t id;            /* %gridid */
    uint64_t workspace;     /* %envreg1:%envreg2. Zero unless the launch is cooperative. */
    void *children;         /* Collects the work that its threads launch. */
} EmuGrid;

struct EmuBlock {
    EmuGrid grid;
    EmuDim index;       /* %ctaid */
    uint32_t processor; /* %smid */
    char *shared;       /* What the shared address 0 means. Aligned to 1024; not cleared. */
    char *scratch;      /* Aligned to a page; not cleared. */
    char *stacks;       /* Holds all local memory of the block. */
    size_t stacks_size;
    char *stack_limit; /* For run_block: what EmuThread.stack_limit would be. */
    void *checks;      /* For the checks' own use. It stays when the record serves another block. */
};

/* A run_block may make these itself, for functions that never wait. It sets the first four fields. */
struct EmuThread {
    EmuBlock *block;
    EmuDim index;  /* %tid */
    uint32_t rank; /* Its number in the block. The lane is rank % 32, and the warp rank / 32. */
    char *stack_limit;
    uint32_t call_depth;   /* Counts the calls in progress of functions that have sites. */
    uint32_t active_lanes; /* Those that left the last site together with this one. */
    uint64_t polled;       /* A digest of what it has polled in this turn of a loop, or zero. */
    void *copies;          /* Those of cp.async that are pending. NULL at the start, and given to free() at the end. */
};

/* Faults. The values are those of cudaError_t. */

typedef enum {
    EMU_NO_FAULT = 0,
    EMU_ILLEGAL_ADDRESS = 700,
    EMU_ASSERTION_FAILED = 710,
    EMU_STACK_ERROR = 714,
    EMU_ILLEGAL_INSTRUCTION = 715,
    EMU_MISALIGNED_ADDRESS = 716,
    EMU_INVALID_ADDRESS_SPACE = 717,
    EMU_INVALID_PROGRAM_COUNTER = 718,
    EMU_LAUNCH_FAILURE = 719, /* trap */
} EmuFault;

/* Each ends the running kernel, reports the caller's source line, and makes the fault the device's sticky error. */
__attribute__((noreturn, cold)) void emu_fault(EmuFault fault);
__attribute__((noreturn, cold)) void emu_misaligned(uint64_t address);
__attribute__((noreturn, cold)) void emu_stack_overflow(void);
/* Ends the program. `what` names the instruction and its source line. */
__attribute__((noreturn, cold)) void emu_unsupported(const char *what);

/* Starts each function that can be reached by recursion or through a pointer. */
EMU_INLINE void emu_check_stack(const EmuThread *thread)
{
    if ((char *)__builtin_frame_address(0) < thread->stack_limit)
        emu_stack_overflow();
}

/* Addresses
 *
 * A generic address lies EMU_BIAS above the bytes that it means. So the host faults on a device pointer, and a kernel
 * on a host pointer. Global, constant, local and parameter addresses are generic ones. A shared address is a 32-bit
 * offset from EmuBlock.shared. A function's address is that of its C function. */

#define EMU_BIAS ((uint64_t)1 << 41)
#define EMU_SHARED_WINDOW ((uint64_t)1 << 24)

EMU_INLINE char *emu_bytes(uint64_t address)
{
    return (char *)(address - EMU_BIAS);
}

EMU_INLINE uint64_t emu_address(const void *bytes)
{
    return (uint64_t)bytes + EMU_BIAS;
}

/* For the address, in any space, of an access of `size` bytes. */
EMU_INLINE uint64_t emu_aligned(uint64_t address, uint32_t size)
{
    if (address & (size - 1))
        emu_misaligned(address);
    return address;
}

EMU_INLINE bool emu_is_shared(const EmuBlock *block, uint64_t address)
{
    return address - emu_address(block->shared) < EMU_SHARED_WINDOW;
}

EMU_INLINE bool emu_is_local(const EmuBlock *block, uint64_t address)
{
    return address - emu_address(block->stacks) < block->stacks_size;
}

bool emu_is_constant(uint64_t address);
bool emu_is_global(const EmuBlock *block, uint64_t address);

/* Waiting. All of these but emu_block_yield() are for run_thread only. */

/* `threads` is zero for the whole block. */
void emu_barrier(EmuThread *thread, uint32_t barrier, uint32_t threads);
void emu_barrier_arrive(EmuThread *thread, uint32_t barrier, uint32_t threads);
typedef enum { EMU_BARRIER_POPC, EMU_BARRIER_AND, EMU_BARRIER_OR } EmuBarrierReduction;
uint32_t emu_barrier_reduce(EmuThread *thread, uint32_t barrier, uint32_t threads, EmuBarrierReduction reduction,
                            bool predicate);

/* Does a collective's work, once for the warp. operands[lane] is what that lane passed, for each lane in `lanes`. */
typedef void EmuCollective(void *const operands[EMU_WARP_SIZE], uint32_t lanes);
/* Waits until each living lane of `mask` has come with the same mask and `collective`, and that has run. */
void emu_collective(EmuThread *thread, uint32_t mask, EmuCollective *collective, void *operands);

/* Some programs count on a warp's lanes moving in step. A *site* is a place where they are brought back together.
 * Sites are numbered in the order of control flow, and lanes at the earliest one go first. */
void emu_converge(EmuThread *thread, uint32_t site);

/* Notes a read by which a thread may be waiting for another. */
EMU_INLINE void emu_poll(EmuThread *thread, uint64_t seen)
{
    thread->polled = ((thread->polled + seen) * 0x9e3779b97f4a7c15) | (uint64_t)1 << 63;
}

/* At the head of a loop that polls: lets others run if the thread is getting nowhere. It is a site too, unless
 * `site` is zero. A long loop may be doing work, and only checking a flag on the side. */
void emu_loop(EmuThread *thread, uint32_t site, bool is_long);
/* `exit` in a function that the kernel has called. */
__attribute__((noreturn)) void emu_exit_thread(EmuThread *thread);
/* For a run_block that waits for another block, or for the host. */
void emu_block_yield(EmuBlock *block, bool may_be_working);

/* Services. Pointers are generic addresses. */

int32_t emu_vprintf(uint64_t format, uint64_t arguments);
uint64_t emu_malloc(uint64_t size);
uint64_t emu_aligned_malloc(uint64_t size, uint64_t alignment);
void emu_free(uint64_t address);
/* Prints it and sets the sticky error, for a run_block that stops the thread itself. */
__attribute__((cold)) void emu_report_assertion(const EmuThread *thread, uint64_t message, uint64_t file, uint32_t line,
                                                uint64_t function);
/* As on a GPU, other threads may fail too before the kernel ends. */
__attribute__((noreturn, cold)) void emu_assert_failed(const EmuThread *thread, uint64_t message, uint64_t file,
                                                       uint32_t line, uint64_t function);

/* The emulated clock ticks once in a nanosecond. */
uint64_t emu_clock(void);
uint64_t emu_global_timer(void);
void emu_nanosleep(EmuThread *thread, uint32_t nanoseconds);
/* %nsmid */
uint32_t emu_processor_count(void);
