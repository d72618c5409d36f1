__global__ void read_after_write(int *out)
{
    __shared__ int row[64];
    row[threadIdx.x] = threadIdx.x;      // read_after_write
    int mirrored = row[63 - threadIdx.x]; // read_after_write
    out[threadIdx.x] = mirrored;
}

__global__ void write_after_read(int *out)
{
    __shared__ int row[64];
    row[threadIdx.x] = threadIdx.x;
    __syncthreads();
    if (threadIdx.x == 0)
        *out = row[40]; // write_after_read
    if (threadIdx.x == 40)
        row[40] = 0; // write_after_read
    __syncthreads();
    out[1] = row[out[2]];
}

__global__ void two_writes(int *out)
{
    __shared__ int winner;
    winner = threadIdx.x; // two_writes
    __syncthreads();
    *out = winner;
}

__global__ void within_warp(int *out)
{
    __shared__ int row[32];
    row[threadIdx.x] = threadIdx.x;      // within_warp
    int neighbour = row[threadIdx.x ^ 1]; // within_warp
    out[threadIdx.x] = neighbour;
}

__global__ void only_syncwarp(int *out)
{
    __shared__ int row[64];
    row[threadIdx.x] = threadIdx.x; // only_syncwarp
    __syncwarp();
    int near = row[threadIdx.x ^ 1];
    int far = row[threadIdx.x ^ 32]; // only_syncwarp
    out[threadIdx.x] = near + far;
}

__global__ void half_warps(int *out)
{
    __shared__ int row[32];
    row[threadIdx.x] = threadIdx.x; // half_warps
    __syncwarp(threadIdx.x < 16 ? 0xffff : 0xffff0000);
    int near = row[threadIdx.x ^ 1];
    int far = row[threadIdx.x ^ 16]; // half_warps
    out[threadIdx.x] = near + far;
}

__global__ void plain_and_atomic(int *out)
{
    __shared__ int total;
    if (threadIdx.x == 0)
        total = 0;        // plain_and_atomic
    atomicAdd(&total, 1); // plain_and_atomic
    __syncthreads();
    *out = total;
}

__global__ void byte_in_word(int *out)
{
    __shared__ int words[2];
    if (threadIdx.x == 0)
        words[out[0]] = 1; // byte_in_word
    if (threadIdx.x == 33)
        out[1] = ((char *)words)[out[2] + 3]; // byte_in_word
}

__device__ __noinline__ void swap_in(int *slot, int *value)
{
    int old = *slot; // through_pointer
    *slot = *value;  // through_pointer
    *value = old;
}

__global__ void through_pointer(int *out)
{
    __shared__ int slot;
    int value = 7;
    swap_in(threadIdx.x % 32 ? &out[threadIdx.x] : &slot, &value);
}

__global__ void ok_reduction(int *out)
{
    __shared__ int sums[256];
    sums[threadIdx.x] = threadIdx.x;
    for (int step = 128; step >= 32; step /= 2) {
        __syncthreads();
        if (threadIdx.x < step)
            sums[threadIdx.x] += sums[threadIdx.x + step];
    }
    if (threadIdx.x >= 32)
        return;
    for (int step = 16; step; step /= 2) {
        __syncwarp();
        int other = sums[threadIdx.x ^ step];
        __syncwarp();
        sums[threadIdx.x] += other;
    }
    out[threadIdx.x] = sums[threadIdx.x];
}

__global__ void ok_bytes(int *out)
{
    __shared__ __align__(4) char bytes[64];
    bytes[threadIdx.x] = threadIdx.x;
    __syncthreads();
    int word = ((int *)bytes)[threadIdx.x / 4];
    __syncthreads();
    bytes[63 - threadIdx.x] = word;
    out[threadIdx.x] = bytes[63 - threadIdx.x + out[64]];
}

__global__ void ok_same_value(int *out)
{
    __shared__ int has_changed;
    if (threadIdx.x == 0)
        has_changed = 0;
    __syncthreads();
    if (threadIdx.x % 3 == 0)
        has_changed = 1;
    __syncthreads();
    out[threadIdx.x] = has_changed;
}

__global__ void ok_histogram(int *out)
{
    __shared__ int bins[8];
    if (threadIdx.x < 8)
        bins[threadIdx.x] = 0;
    __syncthreads();
    atomicAdd(&bins[threadIdx.x % 8], 1);
    __syncthreads();
    if (threadIdx.x < 8)
        atomicAdd(&out[threadIdx.x], bins[threadIdx.x]);
}

__global__ void ok_tiles(int *out)
{
    __shared__ int row[128];
    auto block = cg::this_thread_block();
    auto eight = cg::tiled_partition<8>(block);
    row[threadIdx.x] = threadIdx.x;
    eight.sync();
    int near = row[threadIdx.x ^ 7];
    auto pair_of_warps = cg::tiled_partition<64>(block);
    pair_of_warps.sync();
    out[threadIdx.x] = near + row[threadIdx.x ^ 63];
}

__global__ void ok_named_barrier(int *out)
{
    __shared__ int row[32];
    if (threadIdx.x < 32) {
        row[threadIdx.x] = threadIdx.x;
        asm volatile("bar.arrive 1, 64;" ::: "memory");
    } else if (threadIdx.x < 64) {
        asm volatile("bar.sync 1, 64;" ::: "memory");
        out[threadIdx.x] = row[threadIdx.x - 32];
    }
    __syncthreads();
}

__global__ void ok_message(int *out)
{
    __shared__ int message, is_sent;
    cuda::atomic_ref<int, cuda::thread_scope_block> flag(is_sent);
    if (threadIdx.x == 0)
        is_sent = 0;
    __syncthreads();
    if (threadIdx.x == 32) {
        message = 42;
        flag.store(1, cuda::memory_order_release);
    } else if (threadIdx.x == 0) {
        while (!flag.load(cuda::memory_order_acquire))
            continue;
        *out = message;
    }
}

__global__ void ok_lock(int *out)
{
    __shared__ int lock, total;
    if (threadIdx.x == 0)
        lock = total = 0;
    __syncthreads();
    while (atomicCAS(&lock, 0, 1))
        continue;
    __threadfence_block();
    total += threadIdx.x;
    __threadfence_block();
    atomicExch(&lock, 0);
    __syncthreads();
    *out = total;
}

__global__ void volatile_warp(int *out)
{
    __shared__ volatile int sums[64];
    sums[threadIdx.x] = sums[threadIdx.x + 32] = 1;
    __syncthreads();
    for (int step = 16; step; step /= 2)
        sums[threadIdx.x] += sums[threadIdx.x + step]; // volatile_warp
    out[threadIdx.x] = sums[threadIdx.x];
}

__global__ void ok_volatile_flag(int *out)
{
    __shared__ volatile int message, is_sent;
    if (threadIdx.x == 0)
        is_sent = 0;
    __syncthreads();
    if (threadIdx.x == 5) {
        message = 42;
        __threadfence_block();
        is_sent = 1;
    }
    while (!is_sent)
        continue;
    __threadfence_block();
    out[threadIdx.x] = message;
}

__global__ void far_apart(int *out, int turns)
{
    __shared__ int row[64], table[64];
    row[threadIdx.x] = threadIdx.x; // far_apart
    int sum = 0;
    for (int turn = 0; turn < turns; turn++)
        sum += table[turn % 61];
    out[threadIdx.x] = sum + row[63 - threadIdx.x]; // far_apart
}

__global__ void then_trap(int *out)
{
    __shared__ int row[64];
    row[threadIdx.x] = threadIdx.x;           // then_trap
    out[threadIdx.x] = row[63 - threadIdx.x]; // then_trap
    if (threadIdx.x == 63)
        __trap(); // then_trap
}

__global__ void ok_long_exchange(int *out, int turns)
{
    __shared__ int row[64];
    int value = threadIdx.x;
    for (int turn = 0; turn < turns; turn++) {
        row[threadIdx.x] = value;
        __syncwarp();
        value += row[threadIdx.x ^ 1];
        __syncwarp();
    }
    out[threadIdx.x] = value;
}
