// Right programs that use shared memory, scratch memory and barriers in all the ways that CUB and cooperative groups do.
#include <cooperative_groups.h>
#include <cooperative_groups/memcpy_async.h>
#include <cooperative_groups/reduce.h>
#include <cooperative_groups/scan.h>
#include <cstdio>
#include <cub/cub.cuh>
#include <cuda/barrier>
#include <cuda_fp16.h>
#include <mma.h>
#include <thrust/copy.h>
#include <thrust/device_vector.h>
#include <thrust/scan.h>
#include <thrust/sort.h>
#include <thrust/tabulate.h>

namespace cg = cooperative_groups;

struct Scramble {
    __device__ int operator()(int i) const { return i * 7919 % 10007; }
};
struct IsOdd {
    __device__ bool operator()(int value) const { return value % 2; }
};
struct ByLastDigit {
    __device__ bool operator()(int a, int b) const { return a % 10 < b % 10; }
};

__global__ void block_primitives(const int *in, int *out, int count)
{
    using Load = cub::BlockLoad<int, 128, 4, cub::BLOCK_LOAD_WARP_TRANSPOSE>;
    using Sort = cub::BlockRadixSort<int, 128, 4>;
    using Scan = cub::BlockScan<int, 128>;
    using Reduce = cub::BlockReduce<int, 128, cub::BLOCK_REDUCE_RAKING>;
    using SmallScan = cub::WarpScan<int, 24>;
    __shared__ union {
        Load::TempStorage load;
        Sort::TempStorage sort;
        Scan::TempStorage scan;
        Reduce::TempStorage reduce;
        SmallScan::TempStorage small;
    } storage;
    int items[4];
    Load(storage.load).Load(in, items, count, 0);
    __syncthreads();
    Sort(storage.sort).Sort(items);
    __syncthreads();
    Scan(storage.scan).InclusiveSum(items, items);
    __syncthreads();
    int sum = Reduce(storage.reduce).Sum(items[3] % 100);
    __syncthreads();
    if (threadIdx.x < 24)
        SmallScan(storage.small).InclusiveSum(items[0], items[0]);
    if (threadIdx.x == 0)
        *out = sum + items[0];
}

__global__ void groups(const int *in, int *out)
{
    __shared__ __align__(16) int staged[256];
    __shared__ int doubled[256];
#pragma nv_diag_suppress static_var_with_dynamic_init
    __shared__ cuda::barrier<cuda::thread_scope_block> barrier;
    auto block = cg::this_thread_block();
    if (threadIdx.x == 0)
        init(&barrier, block.size());
    cg::memcpy_async(block, staged, in, sizeof staged);
    cg::wait(block);
    doubled[threadIdx.x] = 2 * staged[255 - threadIdx.x];
    barrier.arrive_and_wait();
    auto large = cg::tiled_partition<128>(block);
    int value = cg::reduce(large, doubled[threadIdx.x ^ 255], cg::plus<int>());
    value += cg::inclusive_scan(cg::tiled_partition<16>(block), 1) + cg::inclusive_scan(large, 1);
    if (threadIdx.x % 3)
        value += cg::reduce(cg::binary_partition(cg::coalesced_threads(), threadIdx.x % 2), 0, cg::plus<int>());
    atomicAdd(out, value % 100);
}

__global__ void tensor_product(int *out)
{
    using namespace nvcuda::wmma;
    __shared__ __align__(32) half ones[256];
    __shared__ __align__(32) float product[256];
    for (int i = threadIdx.x; i < 256; i += 32)
        ones[i] = 1;
    __syncwarp();
    fragment<matrix_a, 16, 16, 16, half, row_major> a;
    fragment<matrix_b, 16, 16, 16, half, col_major> b;
    fragment<accumulator, 16, 16, 16, float> c;
    fill_fragment(c, 0);
    load_matrix_sync(a, ones, 16);
    load_matrix_sync(b, ones, 16);
    mma_sync(c, a, b, c);
    store_matrix_sync(product, c, 16, mem_row_major);
    load_matrix_sync(c, product, 16, mem_col_major);
    atomicAdd(out, (int)c.x[0]);
}

int main()
{
    const int count = 20011;
    thrust::device_vector<int> values(count), odd(count), results(3);
    thrust::tabulate(values.begin(), values.end(), Scramble());
    const int *in = values.data().get();
    block_primitives<<<1, 128>>>(in, results.data().get(), 500);
    groups<<<1, 256>>>(in, results.data().get() + 1);
    tensor_product<<<1, 32>>>(results.data().get() + 2);
    printf("%d %d %d\n", (int)results[0], (int)results[1], (int)results[2]);

    thrust::sort(values.begin(), values.end());
    thrust::stable_sort(values.begin(), values.end(), ByLastDigit());
    auto end = thrust::copy_if(values.begin(), values.end(), odd.begin(), IsOdd());
    thrust::inclusive_scan(odd.begin(), end, odd.begin());
    printf("%d %d %d\n", (int)values[count / 2], (int)end[-1], thrust::reduce(values.begin(), values.end()));
    return cudaDeviceSynchronize();
}
