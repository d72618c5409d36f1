#include "device/block_pool.h"
#include "device/address_space.h"
#include "device/fault.h"
#include "device/hooks.h"
#include "device/launch.h"
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum {
    /* For the C library, and for a signal's frame. */
    SERVICE_STACK_BYTES = 64 << 10,
    /* A frame of the host's can be this many times as large as the GPU's. */
    FRAME_GROWTH = 32,
    /* Keeps the tops of the stacks from sharing sets of the caches and of the TLB. */
    STACK_STAGGER = 4096 + 192,
    /* One for each worker keeps its stacks, and a few more for streams. */
    SPARE_BLOCKS = 4,
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static Block *idle_blocks, *bare_blocks;
static uint32_t idle_count;
static size_t stack_limit = EMU_DEFAULT_STACK_LIMIT;

size_t emu_stack_limit(void)
{
    return stack_limit;
}

void emu_set_stack_limit(size_t bytes)
{
    stack_limit = bytes;
}

static Block *new_block(void)
{
    Block *block = emu_map_private(sizeof *block);
    block->shared_window = emu_new_shared_window();
    for (uint32_t warp = 0; warp < MAX_WARPS; warp++)
        block->warps[warp].threads = &block->threads[warp * EMU_WARP_SIZE];
    return block;
}

static Block *take_block(void)
{
    pthread_mutex_lock(&lock);
    Block **list = idle_blocks ? &idle_blocks : &bare_blocks;
    Block *block = *list;
    if (block) {
        *list = block->next;
        idle_count -= list == &idle_blocks;
    }
    pthread_mutex_unlock(&lock);
    return block ? block : new_block();
}

static void drop_stacks(EmuBlock *block)
{
    if (block->stacks)
        munmap(block->stacks, block->stacks_size);
    block->stacks = NULL;
    block->stacks_size = 0;
}

/* The scratch memory comes first, then the stacks. Only the pages that are touched cost anything. */
static void fit_stacks(Block *block)
{
    const EmuGrid *grid = &block->abi.grid;
    const EmuKernel *kernel = grid->kernel;
    block->stack_reserve = SERVICE_STACK_BYTES + kernel->frame_bytes;
    size_t needed = block->stack_reserve + kernel->frame_bytes + FRAME_GROWTH * stack_limit;
    /* Few sizes, so that different kernels touch the same pages. */
    block->stack_size = ((size_t)2 << (63 - __builtin_clzll(needed))) + STACK_STAGGER;

    size_t scratch = emu_round_up(grid->block_threads, 2 * EMU_WARP_SIZE) * kernel->scratch_per_thread;
    size_t size = scratch + block->stack_size * (kernel->run_block ? 1 : grid->block_threads);
    if (size > block->abi.stacks_size) {
        drop_stacks(&block->abi);
        block->abi.stacks_size = emu_round_up(size, EMU_GRANULE);
        block->abi.stacks = emu_map_private(block->abi.stacks_size);
    }
    block->abi.scratch = block->abi.stacks;
}

static void number_threads(Block *block, EmuDim size)
{
    uint32_t rank = 0;
    for (uint32_t z = 0; z < size.z; z++)
        for (uint32_t y = 0; y < size.y; y++)
            for (uint32_t x = 0; x < size.x; x++, rank++)
                block->threads[rank] = (Thread){.abi = {.block = &block->abi, .index = {x, y, z}, .rank = rank},
                                                .warp = &block->warps[rank / EMU_WARP_SIZE],
                                                .lane_bit = 1u << rank % EMU_WARP_SIZE};
    block->numbered_size = size;
}

/* A GPU faults on a write past a block's shared memory, so that ends where the window does. The checks know its bounds
 * better, and leave gaps in it. */
static void place_shared_memory(Block *block)
{
    const EmuGrid *grid = &block->abi.grid;
    size_t size = emu_round_up(grid->kernel->dynamic_shared_offset + grid->dynamic_shared_bytes, EMU_SHARED_ALIGNMENT);
    bool ends_with_window = !emu_hooks.block_started && size < EMU_SHARED_BYTES;
    block->abi.shared = block->shared_window + (ends_with_window ? EMU_SHARED_BYTES - size : 0);
}

Block *emu_block_acquire(const EmuGrid *grid, uint32_t processor)
{
    Block *block = take_block();
    block->abi.grid = *grid;
    block->abi.processor = processor;
    fit_stacks(block);
    place_shared_memory(block);
    if (grid->kernel->run_thread && memcmp(&block->numbered_size, &grid->block_size, sizeof(EmuDim)))
        number_threads(block, grid->block_size);
    return block;
}

void emu_block_release(Block *block)
{
    emu_block_clear(block);
    pthread_mutex_lock(&lock);
    bool is_kept = idle_count < emu_processor_count() + SPARE_BLOCKS;
    if (!is_kept)
        drop_stacks(&block->abi);
    Block **list = is_kept ? &idle_blocks : &bare_blocks;
    block->next = *list;
    *list = block;
    idle_count += is_kept;
    pthread_mutex_unlock(&lock);
}
