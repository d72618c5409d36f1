// Runs the cases that its arguments name. A comment with a case's name marks each line that its report must give.
#include <cooperative_groups.h>
#include <cstdio>
#include <cstring>
#include <cuda/atomic>

namespace cg = cooperative_groups;

static int *ints(int count, bool cleared = true)
{
    int *memory;
    cudaMalloc(&memory, count * sizeof(int));
    if (cleared)
        cudaMemset(memory, 0, count * sizeof(int));
    return memory;
}

#include "barriers.cuh"
#include "bounds.cuh"
#include "races.cuh"
#include "unwritten.cuh"

__global__ void in_own_header(int *data)
{
    clear(data);
}

#define CASE(name, ...)                                                                                                \
    if (!strcmp(wanted, #name) || (!strcmp(wanted, "innocent") && !strncmp(#name, "ok_", 3))) {                        \
        __VA_ARGS__;                                                                                                   \
        printf("%s: %s\n", #name, cudaGetErrorName(cudaDeviceSynchronize()));                                          \
    }

int main(int argc, char **argv)
{
    const char *wanted = argc > 1 ? argv[1] : "innocent";
    int *out = ints(1024), on_host[4] = {};

    CASE(past_end, past_end<<<2, 64>>>(ints(100), 100))
    CASE(before_start, before_start<<<1, 32>>>(ints(32)))
    CASE(half_inside, half_inside<<<1, 1>>>((int4 *)ints(6), out))
    CASE(misaligned, misaligned<<<1, 1>>>((char *)out, 2))
    CASE(after_free, int *freed = ints(8); cudaFree(freed); after_free<<<1, 1>>>(freed, out))
    CASE(host_pointer, host_pointer<<<1, 1>>>(on_host))
    CASE(null_pointer, null_pointer<<<1, 1>>>(nullptr))
    CASE(in_header, in_header<<<1, 9>>>(ints(8)))
    CASE(in_own_header, in_own_header<<<1, 9>>>(ints(8)))
    CASE(past_variable, past_variable<<<1, 1>>>(10))
    CASE(past_constant, past_constant<<<1, 1>>>(out, 4))
    CASE(past_shared, past_shared<<<1, 33>>>(out))
    CASE(before_shared, before_shared<<<1, 32>>>(out))
    CASE(past_dynamic, past_dynamic<<<1, 32, 32>>>(out))
    CASE(past_local, past_local<<<1, 1>>>(out, 8))
    CASE(dead_frame, dead_frame<<<1, 1>>>(out))
    CASE(past_malloc, past_malloc<<<1, 1>>>(out, 4))
    CASE(after_kernel_free, after_kernel_free<<<1, 1>>>(out))
    CASE(ok_edges, ok_edges<<<3, 32, 32 * sizeof(int)>>>(ints(96), Table{{1, 2, 3, 4}}))
    CASE(ok_host_memory, use_host_memory())

    CASE(read_after_write, read_after_write<<<2, 64>>>(out))
    CASE(write_after_read, write_after_read<<<1, 64>>>(out))
    CASE(two_writes, two_writes<<<1, 64>>>(out))
    CASE(within_warp, within_warp<<<1, 32>>>(out))
    CASE(only_syncwarp, only_syncwarp<<<1, 64>>>(out))
    CASE(half_warps, half_warps<<<1, 32>>>(out))
    CASE(plain_and_atomic, plain_and_atomic<<<1, 64>>>(out))
    CASE(byte_in_word, byte_in_word<<<1, 64>>>(out))
    CASE(through_pointer, through_pointer<<<1, 64>>>(out))
    CASE(volatile_warp, volatile_warp<<<1, 32>>>(out))
    CASE(far_apart, far_apart<<<1, 64>>>(out, 40000))
    CASE(then_trap, then_trap<<<1, 64>>>(out))
    CASE(ok_long_exchange, ok_long_exchange<<<1, 64>>>(out, 10000))
    CASE(ok_reduction, ok_reduction<<<4, 256>>>(out))
    CASE(ok_bytes, ok_bytes<<<1, 64>>>(out))
    CASE(ok_same_value, ok_same_value<<<1, 64>>>(out))
    CASE(ok_histogram, ok_histogram<<<2, 128>>>(out))
    CASE(ok_tiles, ok_tiles<<<1, 128>>>(out))
    CASE(ok_named_barrier, ok_named_barrier<<<1, 96>>>(out))
    CASE(ok_message, ok_message<<<1, 64>>>(out))
    CASE(ok_lock, ok_lock<<<1, 64>>>(out))
    CASE(ok_volatile_flag, ok_volatile_flag<<<1, 64>>>(out))

    CASE(never_written, never_written<<<1, 4>>>(ints(4, false), out))
    CASE(short_memset, int *some = ints(64, false); cudaMemset(some, 0, 64); short_memset<<<1, 64>>>(some, out))
    CASE(fresh_counter, fresh_counter<<<1, 32>>>(ints(1, false)))
    CASE(copied, int *copy = ints(4); cudaMemcpy(copy, ints(4, false), 16, cudaMemcpyDefault); copied<<<1, 4>>>(copy, out))
    CASE(one_element, int *most = ints(4, false); cudaMemset(most, 0, 12); one_element<<<1, 1>>>((int4 *)most, out))
    CASE(fresh_malloc, fresh_malloc<<<1, 1>>>(out, 1))
    CASE(ok_padding, copy_padded_structs())
    CASE(ok_filled, fill_in_every_way(out))

    CASE(split_warp, split_warp<<<1, 32>>>(out))
    CASE(split_block, split_block<<<1, 64>>>(out))
    CASE(skipped_barrier, skipped_barrier<<<1, 64>>>(out))
    CASE(not_in_mask, not_in_mask<<<1, 32>>>(out))
    CASE(ok_early_return, ok_early_return<<<1, 96>>>(out, 40))
    CASE(ok_uniform_branch, ok_uniform_branch<<<2, 64>>>(out))
    CASE(ok_group_sync, ok_group_sync<<<1, 64>>>(out))
}
