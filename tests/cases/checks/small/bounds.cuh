__global__ void past_end(int *data, int count)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i <= count)
        data[i] = i; // past_end
}

__global__ void before_start(int *data)
{
    data[threadIdx.x] = data[(int)threadIdx.x - 1]; // before_start
}

__global__ void half_inside(int4 *data, int *out)
{
    int4 four = data[1]; // half_inside
    *out = four.x + four.y + four.z + four.w;
}

__global__ void misaligned(char *bytes, int offset)
{
    *(int *)(bytes + offset) = 1; // misaligned
}

__global__ void after_free(int *data, int *out)
{
    int value = data[3]; // after_free
    *out = value;
}

__global__ void host_pointer(int *data)
{
    *data = 1; // host_pointer
}

__global__ void null_pointer(int *data)
{
    data[2] = 1; // null_pointer
}

__global__ void in_header(int *counts)
{
    atomicAdd(&counts[threadIdx.x], 1); // in_header
}

__device__ inline void clear(int *data)
{
    data[threadIdx.x] = 0; // in_own_header
}

__device__ int ten[10];
__constant__ int weights[4] = {1, 2, 3, 4};

__global__ void past_variable(int i)
{
    ten[i] = 1; // past_variable
}

__global__ void past_constant(int *out, int i)
{
    int weight = weights[i]; // past_constant
    *out = weight;
}

__global__ void past_shared(int *out)
{
    __shared__ int first[32], second[33];
    second[threadIdx.x] = 2;
    first[threadIdx.x] = 1; // past_shared
    __syncthreads();
    out[threadIdx.x] = first[out[0]] + second[out[1]];
}

__global__ void before_shared(int *out)
{
    __shared__ int row[32];
    row[threadIdx.x] = out[threadIdx.x];
    __syncthreads();
    int left = row[(int)threadIdx.x - 1]; // before_shared
    out[threadIdx.x] = left;
}

extern __shared__ int dynamic[];

__global__ void past_dynamic(int *out)
{
    dynamic[threadIdx.x] = 1; // past_dynamic
    __syncthreads();
    out[threadIdx.x] = dynamic[0];
}

__global__ void past_local(int *out, int i)
{
    int values[8] = {};
    values[i] = 1; // past_local
    *out = values[*out];
}

__device__ __noinline__ void leak_local(int **leaked, int i)
{
    int values[8] = {};
    values[i] = 1;
    *leaked = values + values[0];
}

__global__ void dead_frame(int *out)
{
    int **leaked = (int **)(out + 2);
    leak_local(leaked, *out);
    int value = **leaked; // dead_frame
    *out = value;
}

__global__ void past_malloc(int *out, int i)
{
    volatile int *first = (int *)malloc(16), *second = (int *)malloc(16);
    *second = 1;
    first[i] = 1; // past_malloc
}

__global__ void after_kernel_free(int *out)
{
    volatile int *block = (int *)malloc(16);
    *block = 1;
    free((void *)block);
    int value = *block; // after_kernel_free
    *out = value;
}

struct Table {
    int values[4];
};

__device__ __noinline__ int last_of(const int *values, int count)
{
    return count > 1 ? last_of(values + 1, count - 1) + 0 * ten[count % 10] : values[0];
}

__device__ __noinline__ int pick(Table table, int i)
{
    return last_of(table.values, i + 1);
}

// The last element of every kind of memory, through one generic pointer.
__global__ void ok_edges(int *data, const __grid_constant__ Table table)
{
    __shared__ int row[32];
    int own[5], *block = (int *)malloc(3 * sizeof(int)), *stacked = (int *)alloca((threadIdx.x + 1) * sizeof(int));
    own[4] = block[2] = stacked[threadIdx.x] = row[threadIdx.x] = dynamic[threadIdx.x] = 1;
    __syncthreads();
    data[blockIdx.x * 32 + threadIdx.x] = last_of(row, 32 - 24) + last_of(row + 28, 4) + last_of(dynamic + 30, 2) +
                                          last_of(own, 5) + last_of(block, 3) + last_of(stacked + threadIdx.x, 1) +
                                          last_of(ten + 8, 2) + last_of(weights, 4) + last_of(table.values, 4) +
                                          pick(table, threadIdx.x % 4);
    free(block);
}

__global__ void add_one(int *data)
{
    data[threadIdx.x]++;
}

__managed__ int managed_variable[8];

static void use_host_memory()
{
    int *pinned, *managed, *registered = (int *)calloc(8, sizeof(int)), *mapped;
    cudaMallocHost(&pinned, 8 * sizeof(int));
    cudaMallocManaged(&managed, 8 * sizeof(int));
    cudaHostRegister(registered, 8 * sizeof(int), cudaHostRegisterMapped);
    cudaHostGetDevicePointer(&mapped, registered, 0);
    for (int i = 0; i < 8; i++)
        pinned[i] = managed[i] = i;
    for (int *data : {pinned, managed, mapped, managed_variable})
        add_one<<<1, 8>>>(data);
}
