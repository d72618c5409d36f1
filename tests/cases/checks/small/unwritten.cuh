__global__ void never_written(int *data, int *out)
{
    out[threadIdx.x] = data[threadIdx.x]; // never_written
}

__global__ void short_memset(int *data, int *out)
{
    out[threadIdx.x] = data[threadIdx.x] + 1; // short_memset
}

__global__ void fresh_counter(int *counter)
{
    atomicAdd(counter, 1); // fresh_counter
}

__global__ void copied(int *data, int *out)
{
    out[threadIdx.x] = data[threadIdx.x] * 2; // copied
}

__global__ void one_element(int4 *data, int *out)
{
    int4 four = *data; // one_element
    *out = four.x + four.y + four.z + four.w;
}

__global__ void fresh_malloc(int *out, int i)
{
    volatile int *block = (int *)malloc(16);
    block[0] = 1;
    int value = block[i]; // fresh_malloc
    *out = value;
}

struct __align__(16) Padded {
    int key;
    char tag;
};

__global__ void fill_padded(Padded *items)
{
    items[threadIdx.x].key = threadIdx.x;
    items[threadIdx.x].tag = 1;
}

__global__ void copy_padded(const Padded *from, Padded *to)
{
    to[threadIdx.x] = from[threadIdx.x];
}

static void copy_padded_structs()
{
    Padded *from = (Padded *)ints(32, false), *to = (Padded *)ints(32, false);
    fill_padded<<<1, 8>>>(from);
    copy_padded<<<1, 8>>>(from, to);
}

__global__ void sum_bytes(const char *bytes, size_t pitch, int *out)
{
    atomicAdd(out, bytes[blockIdx.x * pitch + threadIdx.x]);
}

static void fill_in_every_way(int *out)
{
    char on_host[21] = {}, *rows[6];
    size_t pitch;
    for (char *&each : rows)
        cudaMallocPitch(&each, &pitch, 7, 3);
    cudaMemcpy2D(rows[0], pitch, on_host, 7, 7, 3, cudaMemcpyHostToDevice);
    cudaMemset2D(rows[1], pitch, 1, 7, 3);
    cudaMemcpy2DAsync(rows[2], pitch, rows[1], pitch, 7, 3, cudaMemcpyDeviceToDevice);
    cudaMemsetAsync(rows[3], 0, pitch * 3);
    cudaMemcpy(rows[4], rows[0], pitch * 3, cudaMemcpyDeviceToDevice);
    for (int row = 0; row < 3; row++)
        cudaMemcpyFromSymbol(rows[5] + row * pitch, weights, 7, 0, cudaMemcpyDeviceToDevice);
    for (char *each : rows)
        sum_bytes<<<3, 7>>>(each, pitch, out);
}
