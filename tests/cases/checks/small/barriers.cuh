__global__ void split_warp(int *out)
{
    if (threadIdx.x % 2) {
        out[threadIdx.x] = 1;
        __syncthreads(); // split_warp
        atomicAdd(out, 1);
    } else {
        atomicOr(out, 2);
        __syncthreads(); // split_warp
        out[threadIdx.x + 32] = 2;
    }
}

__global__ void split_block(int *out)
{
    if (threadIdx.x < 32) {
        out[threadIdx.x] = 1;
        __syncthreads(); // split_block
        atomicAdd(out, 1);
    } else {
        atomicOr(out, 2);
        __syncthreads(); // split_block
        out[threadIdx.x + 32] = 2;
    }
}

__global__ void skipped_barrier(int *out)
{
    if (threadIdx.x < 32) {
        out[threadIdx.x] = 1;
        __syncthreads(); // skipped_barrier
    }
    out[threadIdx.x + 64] = 2;
    __syncthreads(); // skipped_barrier
    out[threadIdx.x + 128] = 3;
}

__global__ void not_in_mask(int *out)
{
    if (threadIdx.x <= 16)
        __syncwarp(0xffff); // not_in_mask
    out[threadIdx.x] = 1;
}

__global__ void ok_early_return(int *out, int count)
{
    __shared__ int row[96];
    if (threadIdx.x >= count)
        return;
    row[threadIdx.x] = threadIdx.x;
    __syncthreads();
    out[threadIdx.x] = row[count - 1 - threadIdx.x];
}

__global__ void ok_uniform_branch(int *out)
{
    if (blockIdx.x) {
        out[threadIdx.x] = __syncthreads_count(threadIdx.x % 2);
    } else {
        atomicAdd(out + 64, 1);
        __syncthreads();
    }
}

__global__ void ok_group_sync(int *out)
{
    auto block = cg::this_thread_block();
    if (threadIdx.x % 2) {
        out[threadIdx.x] = 1;
        block.sync();
        atomicAdd(out + 64, 1);
    } else {
        atomicOr(out + 64, 2);
        block.sync();
        out[threadIdx.x] = 2;
    }
}
