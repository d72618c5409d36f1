// Programs that count on a warp's lanes being in step, on barriers of every form, or on threads waiting for each other.
#include <cooperative_groups.h>
#include <cstdio>
#include <cuda_awbarrier_primitives.h>
namespace cg = cooperative_groups;

enum { THREADS = 128, ALL = 0xffffffff };
__device__ unsigned result[THREADS];
__device__ unsigned counter, lock, flag;

#define KERNEL(name) __global__ void name(unsigned seed)
#define LANES [[maybe_unused]] unsigned t = threadIdx.x, lane = t % 32, v = mix(t + seed)

__device__ unsigned mix(unsigned x)
{
    x = (x ^ x >> 16) * 0x45d9f3b + 1;
    x = (x ^ x >> 16) * 0x45d9f3b;
    return x ^ x >> 16;
}

KERNEL(volatile_reduction) {
    LANES;
    __shared__ unsigned part[THREADS];
    volatile unsigned *s = part;
    s[t] = v;
    __syncthreads();
    if (t < 32)
        s[t] += s[t + 32], s[t] += s[t + 16], s[t] += s[t + 8], s[t] += s[t + 4], s[t] += s[t + 2], s[t] += s[t + 1];
    __syncthreads();
    result[t] = s[t];
}

KERNEL(volatile_scan) {
    LANES;
    __shared__ volatile unsigned s[THREADS];
    s[t] = v;
#pragma unroll 1
    for (unsigned step = 1; step < 32; step *= 2)
        if (lane >= step)
            s[t] += s[t - step];
    result[t] = s[t ^ 31];
}

KERNEL(fenced_scan) {
    LANES;
    __shared__ unsigned s[THREADS];
    s[t] = v;
    for (unsigned step = 1; step < 32; step *= 2) {
        __threadfence_block();
        s[t] += lane >= step ? s[t - step] : 0;
    }
    result[t] = s[t];
}

__device__ void exchange(volatile unsigned *s, unsigned a, unsigned b)
{
    unsigned x = s[a], y = s[b];
    s[a] = min(x, y), s[b] = max(x, y);
}

// Most lanes read the same values turn after turn, and must stay in step all the same.
KERNEL(volatile_sort) {
    LANES;
    __shared__ unsigned s[THREADS];
    ((volatile unsigned *)s)[t] = lane ? lane + seed : 99;
#pragma unroll 1
    for (unsigned turn = 0; turn < 24; turn++)
        if (lane % 2 == turn % 2 && lane < 31)
            exchange(s, t, t + 1);
    result[t] = ((volatile unsigned *)s)[t];
}

KERNEL(mask_in_branches) {
    LANES;
    unsigned masks = __activemask();
    if (v & 1) {
        masks = masks * 3 + __activemask();
        if (v & 2)
            masks = masks * 5 + __activemask(), atomicAdd(&counter, 1);
        masks = masks * 7 + __activemask();
    } else {
        masks = masks * 11 ^ __activemask();
    }
    result[t] = masks * 13 + __activemask();
}

KERNEL(mask_in_loops) {
    LANES;
    unsigned masks = 0;
#pragma unroll 1
    for (unsigned i = 0; i < v % 7; i++) {
        masks = masks * 3 + __activemask();
        if (v >> i & 8)
            masks = masks * 5 + __activemask(), atomicAdd(&counter, 1);
    }
    result[t] = masks * 7 + __activemask();
}

KERNEL(mask_after_exits) {
    LANES;
    if (v % 3 == 0)
        return;
    result[t] = __activemask() + 3 * __ballot_sync(ALL, v & 4) + 5 * __all_sync(ALL, v % 3) + 7 * __match_any_sync(ALL, v % 4);
}

__device__ __noinline__ unsigned mask_of_callee()
{
    return __activemask();
}

KERNEL(mask_in_calls) {
    LANES;
    unsigned masks = 0;
    if (v & 1)
        masks = mask_of_callee() * 3, atomicAdd(&counter, 1);
    result[t] = masks + mask_of_callee();
}

KERNEL(aggregated_atomics) {
    LANES;
    __shared__ unsigned next[THREADS / 32];
    if (lane == 0)
        next[t / 32] = 0;
    __syncthreads();
#pragma unroll 1
    for (unsigned i = 0; i < 4 + seed; i++) {
        if (v >> i & 1) {
            cg::coalesced_group group = cg::coalesced_threads();
            unsigned first = group.thread_rank() ? 0 : atomicAdd(&next[t / 32], group.size());
            result[t] = result[t] * 131 + group.shfl(first, 0) + group.thread_rank();
        }
    }
}

KERNEL(shuffles) {
    LANES;
    unsigned sum = 0;
    for (int width = 1; width <= 32; width *= 2)
        sum = (((sum * 3 + __shfl_sync(ALL, v, v >> 8, width)) * 3 + __shfl_up_sync(ALL, v, v % 35, width)) * 3 +
               __shfl_down_sync(ALL, v, v % 35, width)) * 3 + __shfl_xor_sync(ALL, v, v % 33, width);
    unsigned value, is_valid;
    asm("{.reg .pred p; shfl.sync.up.b32 %0|p, %2, %3, %4, -1; selp.u32 %1, 1, 0, p;}"
        : "=r"(value), "=r"(is_valid) : "r"(v), "r"(v >> 3), "r"(v >> 11));
    result[t] = sum + value * 7 + is_valid;
}

KERNEL(shuffle_from_exited) {
    LANES;
    if (lane < 20)
        result[t] = __shfl_down_sync(ALL, v, 8);
}

KERNEL(collectives_across_branches) {
    LANES;
    if (v & 1)
        result[t] = __shfl_xor_sync(ALL, v * 3, 1) + 1;
    else
        result[t] = __shfl_xor_sync(ALL, v + 7, 2) * 5;
}

KERNEL(partial_masks) {
    LANES;
    unsigned peers = __match_any_sync(ALL, (unsigned long long)(v % 5) << 32);
    int same;
    unsigned all = __match_all_sync(peers, v % 10, &same);
    result[t] = all + same + __reduce_add_sync(peers, v) + 3 * __reduce_min_sync(peers, (int)v) + 5 * __reduce_max_sync(peers, v) +
                7 * __reduce_xor_sync(peers, v) + 11 * __reduce_and_sync(peers, v) + 13 * __reduce_or_sync(peers, v) +
                17 * __uni_sync(peers, v % 10 < 5) + 19 * (__ballot_sync(peers, v & 64) & peers);
}

KERNEL(barriers_after_exits) {
    LANES;
    if (t / 32 == 1 || t > 100)
        return;
    result[t] = __syncthreads_count(v & 1) * 4 + __syncthreads_and(t <= 100) * 2 + __syncthreads_or(t == 40);
}

KERNEL(named_barriers) {
    LANES;
    __shared__ unsigned slot[64];
    for (unsigned i = 0; i < 5; i++) {
        if (t < 64) {
            asm volatile("bar.sync 1, 128;" ::: "memory");
            result[t] = result[t] * 3 + slot[63 - t];
            asm volatile("bar.arrive 2, 128;" ::: "memory");
        } else {
            slot[t - 64] = v + i;
            asm volatile("bar.arrive 1, 128; bar.sync 2, 128;" ::: "memory");
        }
    }
    unsigned count;
    asm volatile("{.reg .pred p; setp.ne.u32 p, %1, 0; barrier.red.popc.u32 %0, %2, 64, p;}" : "=r"(count) : "r"(v & 1), "r"(3 + t / 32 % 2));
    result[t] += count;
}

KERNEL(barrier_in_memory) {
    LANES;
    __shared__ __mbarrier_t barrier;
    __shared__ unsigned slot[2][THREADS];
    if (t == 0)
        __mbarrier_init(&barrier, THREADS);
    __syncthreads();
    for (unsigned i = 0; i < 4; i++) {
        slot[i % 2][t] = v + i;
        if (i == 1 && t >= 100) {
            __mbarrier_arrive_and_drop(&barrier);
            return;
        }
        __mbarrier_token_t token = __mbarrier_arrive(&barrier);
        while (!__mbarrier_test_wait(&barrier, token))
            continue;
        result[t] = result[t] * 3 + slot[i % 2][(t + 41) % 100];
    }
}

KERNEL(spin_lock) {
    LANES;
    while (atomicCAS(&lock, 0, 1))
        continue;
    __threadfence();
    volatile unsigned *total = result;
    *total = *total + v + blockIdx.x;
    __threadfence();
    atomicExch(&lock, 0);
}

// Each thread waits for the one after it.
KERNEL(chain) {
    LANES;
    __shared__ volatile unsigned turn;
    turn = THREADS - 1;
    __syncthreads();
    while (turn != t)
        continue;
    result[t] = atomicAdd(&counter, v);
    __threadfence();
    turn = t - 1;
}

// What the loop reads keeps changing, so it never looks stuck.
KERNEL(busy_wait) {
    LANES;
    if (lane == 31)
        *(volatile unsigned *)&result[t] = v;
    else
        while (!*(volatile unsigned *)&result[t | 31])
            atomicAdd(&flag, atomicAdd(&counter, 1) == ALL);
}

// All blocks must be running at once.
KERNEL(barrier_by_hand) {
    LANES;
    atomicAdd(&counter, v);
    __threadfence();
    __syncthreads();
    if (t == 0)
        for (atomicAdd(&flag, 1); atomicAdd(&flag, 0) < gridDim.x;)
            __nanosleep(100);
    __syncthreads();
    atomicAdd(&result[t], *(volatile unsigned *)&counter);
}

KERNEL(grid_sync) {
    LANES;
    cg::grid_group grid = cg::this_grid();
    for (unsigned i = 0; i < 5; i++) {
        atomicAdd(&counter, v + blockIdx.x);
        grid.sync();
        atomicAdd(&result[t], counter * i);
        grid.sync();
    }
}

__global__ void wait_for(volatile unsigned *signal, unsigned value)
{
    while (*signal != value)
        continue;
    __syncthreads();
    if (threadIdx.x == 0)
        *signal = value + 1;
}

static void run(const char *name, void (*kernel)(unsigned), unsigned blocks = 1)
{
    printf("%s", name);
    for (unsigned seed = 0; seed < 3; seed++) {
        unsigned values[THREADS] = {}, digest = 0;
        cudaMemcpyToSymbol(result, values, sizeof values);
        cudaMemcpyToSymbol(counter, values, sizeof counter);
        cudaMemcpyToSymbol(flag, values, sizeof flag);
        void *arguments[] = {&seed};
        if (kernel == grid_sync)
            cudaLaunchCooperativeKernel((void *)kernel, blocks, THREADS, arguments);
        else
            kernel<<<blocks, THREADS>>>(seed);
        if (cudaError_t error = cudaMemcpyFromSymbol(values, result, sizeof values))
            printf(" %s", cudaGetErrorName(error));
        for (unsigned value : values)
            digest = digest * 1000003 + value;
        printf(" %08x", digest);
    }
    printf("\n");
}

// The first kernel waits for the second, which waits for the host.
static void wait_across_streams()
{
    volatile unsigned *signal;
    cudaHostAlloc((void **)&signal, sizeof *signal, cudaHostAllocMapped);
    *signal = 0;
    for (unsigned value : {2, 1}) {
        cudaStream_t stream;
        cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
        wait_for<<<1, 64, 0, stream>>>(signal, value);
        cudaStreamQuery(stream);
    }
    *signal = 1;
    cudaDeviceSynchronize();
    printf("streams %u\n", *signal);
}

int main()
{
    setvbuf(stdout, nullptr, _IOLBF, 0);
#define RUN(kernel, ...) run(#kernel, kernel, ##__VA_ARGS__)
    RUN(volatile_reduction);
    RUN(volatile_scan);
    RUN(fenced_scan);
    RUN(volatile_sort);
    RUN(mask_in_branches);
    RUN(mask_in_loops);
    RUN(mask_after_exits);
    RUN(mask_in_calls);
    RUN(aggregated_atomics);
    RUN(shuffles);
    RUN(shuffle_from_exited);
    RUN(collectives_across_branches);
    RUN(partial_masks);
    RUN(barriers_after_exits);
    RUN(named_barriers);
    RUN(barrier_in_memory);
    RUN(spin_lock, 5);
    RUN(chain);
    RUN(busy_wait);
    RUN(barrier_by_hand, 40);
    RUN(grid_sync, 8);
    wait_across_streams();
}
