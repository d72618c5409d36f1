// Asynchronous copies through each of CUDA's interfaces. Every kernel sums the same words, a tile at a time.
#include <cooperative_groups.h>
#include <cooperative_groups/memcpy_async.h>
#include <cstdio>
#include <cuda/barrier>
#include <cuda/pipeline>
#include <cuda_pipeline.h>
#pragma nv_diag_suppress static_var_with_dynamic_init
namespace cg = cooperative_groups;
enum { THREADS = 128, TILES = 40, STAGES = 3 };
using Aligned = cuda::aligned_size_t<16>;

__device__ unsigned mix(unsigned sum, const int4 *tile) { return sum * 31 + tile[THREADS - 1 - threadIdx.x].z; }

__global__ void primitives(const int4 *in, unsigned *out) {
    __shared__ int4 tiles[STAGES][THREADS];
    unsigned sum = 0;
    for (int tile = 0, next = 0; tile < TILES; tile++) {
        for (; next < tile + STAGES; next++) {
            if (next < TILES) __pipeline_memcpy_async(&tiles[next % STAGES][threadIdx.x], in + next * THREADS + threadIdx.x, 16, 4);
            __pipeline_commit();
        }
        __pipeline_wait_prior(STAGES - 1);
        __syncthreads();
        sum = mix(sum, tiles[tile % STAGES]) + tiles[tile % STAGES][0].w;
        __syncthreads();
    }
    atomicAdd(out, sum * threadIdx.x);
}
__global__ void pipeline(const int4 *in, unsigned *out) {
    __shared__ int4 tiles[STAGES][THREADS];
    __shared__ cuda::pipeline_shared_state<cuda::thread_scope_block, STAGES> state;
    auto block = cg::this_thread_block();
    auto pipe = cuda::make_pipeline(block, &state);
    unsigned sum = 0;
    for (int tile = 0, next = 0; tile < TILES; tile++) {
        for (; next < TILES && next < tile + STAGES; next++) {
            pipe.producer_acquire();
            cuda::memcpy_async(block, tiles[next % STAGES], in + next * THREADS, Aligned(sizeof tiles[0]), pipe);
            pipe.producer_commit();
        }
        pipe.consumer_wait();
        sum = mix(sum, tiles[tile % STAGES]);
        pipe.consumer_release();
    }
    atomicAdd(out, sum * threadIdx.x);
}
__global__ void barrier(const int4 *in, unsigned *out) {
    __shared__ int4 tile[THREADS];
    __shared__ cuda::barrier<cuda::thread_scope_block> ready;
    auto block = cg::this_thread_block();
    if (threadIdx.x == 0) init(&ready, THREADS);
    block.sync();
    unsigned sum = 0;
    for (int i = 0; i < TILES; i++) {
        cuda::memcpy_async(block, tile, in + i * THREADS, Aligned(sizeof tile), ready);
        ready.arrive_and_wait();
        sum = mix(sum, tile);
        block.sync();
    }
    atomicAdd(out, sum * threadIdx.x);
}
// One group of more copies than a thread can have under way.
__global__ void groups(const int4 *in, unsigned *out) {
    __shared__ int4 tiles[TILES / 2][THREADS];
    auto block = cg::this_thread_block();
    unsigned sum = 0;
    for (int half = 0; half < 2; half++) {
        cg::memcpy_async(block, (int *)tiles, (const int *)(in + half * TILES / 2 * THREADS), cuda::aligned_size_t<4>(sizeof tiles));
        cg::wait(block);
        for (auto &tile : tiles) sum = mix(sum, tile);
        block.sync();
    }
    atomicAdd(out, sum * threadIdx.x);
}
__global__ void forgetful(const int *in) {
    __shared__ int cell;
    cell = -1;
    __pipeline_memcpy_async(&cell, in, sizeof cell);
    __pipeline_commit();
    __syncthreads();
    int early = *(volatile int *)&cell;
    __pipeline_wait_prior(0);
    printf("%d before the wait, %d after\n", early, cell);
}
int main() {
    int *in;
    unsigned *out;
    cudaMallocManaged(&in, TILES * THREADS * sizeof(int4));
    cudaMallocManaged(&out, sizeof *out);
    for (int i = 0; i < TILES * THREADS * 4; i++) in[i] = i * i + 7;
    for (auto kernel : {primitives, pipeline, barrier, groups}) {
        *out = 0;
        kernel<<<2, THREADS>>>((int4 *)in, out);
        int error = cudaDeviceSynchronize();
        printf("%d %08x\n", error, *out);
    }
    forgetful<<<1, 1>>>(in);
    return cudaDeviceSynchronize();
}
