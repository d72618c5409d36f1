/* Hands a grid's blocks to workers, in ascending order. A worker runs one at a time, to its end. Only when all that it
 * has are waiting in loops does it take on another, since that may be the one they wait for. */
#include "device/launch.h"
#include "device/block_pool.h"
#include "device/deadlock.h"
#include "device/fault.h"
#include "device/hooks.h"
#include "device/signals.h"
#include "device/workers.h"
#include <fenv.h>
#include <sched.h>
#include <stdatomic.h>
#include <string.h>

enum {
    /* What a multiprocessor holds. A program may count on that many blocks running at once. */
    RESIDENT_THREADS = 2048,
    RESIDENT_BLOCKS = 32,
    /* Some count on a GPU's many multiprocessors without asking. A worker stands in for this many, slowly. */
    MOST_MULTIPROCESSORS = 32,
    /* How long blocks must have waited before one more is taken on, and before the limit is doubled. */
    SHORT_STALL_NANOSECONDS = 200000,
    LONG_STALL_NANOSECONDS = 100000000,
    /* Those times are this much longer for blocks that may just have much to do. */
    PATIENCE = 50,
    LONGEST_BATCH = 64,
};

#define HOPELESS_STALL_NANOSECONDS UINT64_C(10000000000)

typedef struct {
    EmuJob job;
    EmuGrid grid;
    uint64_t block_count;
    atomic_bool has_warned;
    _Alignas(64) _Atomic uint64_t next_block;
} Grid;

typedef struct {
    Grid *grid;
    uint32_t processor;
    Block *resident;
    uint32_t resident_count, resident_limit;
    bool may_be_working;
    uint64_t stalled_since; /* zero if a block has just ended */
} Worker;

static EmuDim block_index(EmuDim size, uint64_t rank)
{
    if (rank < size.x)
        return (EmuDim){rank, 0, 0};
    uint64_t row = rank / size.x;
    return (EmuDim){rank % size.x, row % size.y, row / size.y};
}

/* Returns whether the block has ended. */
static bool take_turn(Block *block)
{
    if (!emu_block_run(block) && !block->has_ended && !emu_sticky_fault())
        emu_stop_for_deadlock(block);
    return block->has_ended;
}

/* For a kernel whose blocks never wait for each other. The batches shrink, so that workers finish together. */
static void run_batches(Grid *grid, uint32_t processor)
{
    Block *block = emu_block_acquire(&grid->grid, processor);
    for (uint64_t rank = 0; rank < grid->block_count && !emu_sticky_fault();) {
        uint64_t share = (grid->block_count - rank) / (8 * grid->job.most_workers);
        uint64_t count = share < LONGEST_BATCH ? share + 1 : LONGEST_BATCH;
        rank = atomic_fetch_add(&grid->next_block, count);
        for (; count && rank < grid->block_count && !emu_sticky_fault(); count--, rank++) {
            emu_block_start(block, block_index(grid->grid.size, rank));
            while (!take_turn(block) && !emu_sticky_fault())
                sched_yield();
        }
    }
    emu_block_release(block);
}

static bool start_next_block(Grid *grid, Block *block)
{
    uint64_t rank = atomic_fetch_add(&grid->next_block, 1);
    if (rank < grid->block_count)
        emu_block_start(block, block_index(grid->grid.size, rank));
    return rank < grid->block_count;
}

static void admit_block(Worker *worker)
{
    Block *block = emu_block_acquire(&worker->grid->grid, worker->processor);
    if (!start_next_block(worker->grid, block)) {
        emu_block_release(block);
        return;
    }
    block->next = worker->resident;
    worker->resident = block;
    worker->resident_count++;
}

static void dismiss_block(Worker *worker, Block **link)
{
    Block *block = *link;
    *link = block->next;
    worker->resident_count--;
    emu_block_release(block);
}

/* Returns whether any block has ended. */
static bool run_resident_blocks(Worker *worker)
{
    bool has_any_ended = worker->may_be_working = false;
    for (Block **link = &worker->resident; *link && !emu_sticky_fault();) {
        bool has_ended = take_turn(*link);
        has_any_ended |= has_ended;
        worker->may_be_working |= (*link)->may_be_working;
        if (has_ended && (worker->resident_count > 1 || !start_next_block(worker->grid, *link)))
            dismiss_block(worker, link);
        else
            link = &(*link)->next;
    }
    return has_any_ended;
}

static uint32_t blocks_per_multiprocessor(const EmuGrid *grid)
{
    uint32_t blocks = RESIDENT_THREADS / grid->block_threads;
    return blocks < RESIDENT_BLOCKS ? blocks : RESIDENT_BLOCKS;
}

static void relieve_stall(Worker *worker)
{
    Grid *grid = worker->grid;
    uint64_t started = grid->next_block, now = emu_clock();
    if (!worker->stalled_since)
        worker->stalled_since = now;
    /* All blocks of a cooperative launch have been promised room. */
    bool is_cooperative = grid->grid.workspace;
    uint64_t stall = (now - worker->stalled_since) / (worker->may_be_working && !is_cooperative ? PATIENCE : 1);

    if (started >= grid->block_count) {
        sched_yield();
    } else if (worker->resident_count < worker->resident_limit && (is_cooperative || stall > SHORT_STALL_NANOSECONDS)) {
        admit_block(worker);
    } else if (stall > LONG_STALL_NANOSECONDS &&
               (is_cooperative ||
                worker->resident_limit < MOST_MULTIPROCESSORS * blocks_per_multiprocessor(&grid->grid))) {
        worker->resident_limit *= 2;
        worker->stalled_since = now;
    } else {
        if (stall > HOPELESS_STALL_NANOSECONDS && !atomic_exchange(&grid->has_warned, true))
            emu_warn_of_stall(&grid->grid, grid->block_count - started);
        sched_yield();
    }
}

static void run_polling_blocks(Grid *grid, uint32_t processor)
{
    uint64_t even_share = (grid->block_count - 1) / grid->job.most_workers + 1;
    Worker worker = {.grid = grid,
                     .processor = processor,
                     .resident_limit = grid->grid.workspace ? even_share : blocks_per_multiprocessor(&grid->grid)};
    admit_block(&worker);
    while (worker.resident && !emu_sticky_fault()) {
        if (run_resident_blocks(&worker))
            worker.stalled_since = 0;
        else
            relieve_stall(&worker);
    }
    while (worker.resident)
        dismiss_block(&worker, &worker.resident);
}

static void work(EmuJob *job, uint32_t processor)
{
    Grid *grid = (Grid *)job;
    /* The host program may round otherwise, or flush subnormal numbers, as -ffast-math makes it. */
    fenv_t environment;
    fegetenv(&environment);
    fesetenv(FE_DFL_ENV);
    if (grid->grid.kernel->polls)
        run_polling_blocks(grid, processor);
    else
        run_batches(grid, processor);
    fesetenv(&environment);
}

/* Cooperative groups keep the grid's barrier here, in the second word. The first is the size. */
static uint64_t new_workspace(void)
{
    const uint32_t words[] = {8, 0};
    uint64_t address = emu_allocate(
        (EmuAllocation){.size = sizeof words, .kind = EMU_INTERNAL_MEMORY, .name = "a cooperative launch"});
    if (!address)
        emu_stop("the emulated device has no memory left for a cooperative launch");
    memcpy(emu_bytes(address), words, sizeof words);
    return address;
}

EmuFault emu_run_grid(const EmuLaunch *launch)
{
    static _Atomic uint64_t launch_count;
    if (emu_sticky_fault())
        return emu_sticky_fault();
    emu_catch_bad_accesses();

    const EmuKernel *kernel = launch->kernel;
    _Alignas(64) char parameters[kernel->parameter_bytes + 1];
    if (kernel->parameter_bytes)
        memcpy(parameters, launch->parameters, kernel->parameter_bytes);
    EmuDim size = launch->grid_size, block_size = launch->block_size;
    uint64_t block_count = (uint64_t)size.x * size.y * size.z;
    Grid grid = {
        .job = {.work = work, .most_workers = block_count},
        .grid = {.kernel = kernel,
                 .size = size,
                 .block_size = block_size,
                 .block_threads = block_size.x * block_size.y * block_size.z,
                 .dynamic_shared_bytes = launch->dynamic_shared_bytes,
                 .parameters = parameters,
                 .id = ++launch_count,
                 .children = launch->children,
                 .workspace = launch->cooperative ? new_workspace() : 0},
        .block_count = block_count,
    };

    emu_share_job(&grid.job);
    if (emu_hooks.grid_ended)
        emu_hooks.grid_ended(&grid.grid);
    if (launch->cooperative)
        emu_release(grid.grid.workspace);
    return emu_sticky_fault();
}
