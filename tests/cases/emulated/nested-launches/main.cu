// Kernels that launch kernels. expected.txt is what an H200 printed.
#include <cstdio>

__device__ int digits, total, errors[8];

__global__ void append(int digit) { digits = digits * 10 + digit; }
__global__ void append_through_child(int digit) { append<<<1, 1>>>(digit); }

__global__ void order()
{
    append<<<1, 1, 0, cudaStreamTailLaunch>>>(5);
    append<<<1, 1>>>(1);
    append_through_child<<<1, 1>>>(2);
    cudaStream_t stream;
    cudaEvent_t event;
    cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
    cudaEventCreateWithFlags(&event, cudaEventDisableTiming);
    append<<<1, 1>>>(3);
    cudaEventRecord(event);
    cudaStreamWaitEvent(stream, event);
    append<<<1, 1, 0, stream>>>(4);
    cudaEventDestroy(event);
    cudaStreamDestroy(stream);
    append<<<1, 1, 0, cudaStreamTailLaunch>>>(6);
}

struct Step { char depth; double weight; };

__global__ void tree(Step step)
{
    extern __shared__ int weights[];
    weights[threadIdx.x] = step.weight;
    __syncthreads();
    atomicAdd(&total, weights[blockDim.x - 1 - threadIdx.x]);
    if (step.depth > 0 && threadIdx.x == 0)
        tree<<<2, 3, 12, cudaStreamFireAndForget>>>({(char)(step.depth - 1), step.weight + 1});
}

__global__ void chain(int left)
{
    total++;
    if (left)
        chain<<<1, 1, 0, cudaStreamTailLaunch>>>(left - 1);
}

__global__ void mistakes()
{
    append<<<1, 2000>>>(9);
    errors[0] = cudaPeekAtLastError();
    errors[1] = cudaGetLastError();
    errors[2] = cudaGetLastError();
    append<<<0, 1>>>(9);
    errors[3] = cudaGetLastError();
    append<<<1, 1, 100000>>>(9);
    errors[4] = cudaGetLastError();
    cudaStream_t stream;
    errors[5] = cudaStreamCreateWithFlags(&stream, 0);
    cudaEvent_t event;
    errors[6] = cudaEventCreateWithFlags(&event, 0);
    printf("%s\n", cudaGetErrorString(cudaErrorInvalidValue));
}

__global__ void memory(int *out)
{
    int *scratch;
    cudaMalloc(&scratch, 8);
    scratch[0] = 41;
    cudaMemcpyAsync(out, scratch, 4, cudaMemcpyDeviceToDevice);
}

static void show(const char *name, const int &symbol)
{
    int value = 0, zero = 0;
    cudaError_t error = cudaMemcpyFromSymbol(&value, symbol, 4);
    cudaMemcpyToSymbol(symbol, &zero, 4);
    printf("%s: %d %s\n", name, value, cudaGetErrorName(error));
}

int main()
{
    setvbuf(stdout, nullptr, _IOLBF, 0);
    order<<<1, 1>>>();
    append<<<1, 1>>>(7);
    show("order", digits);
    tree<<<1, 3, 12>>>({6, 1});
    show("tree", total);
    chain<<<1, 1>>>(1000);
    show("chain", total);
    mistakes<<<1, 1>>>();
    int codes[8], *out;
    cudaMemcpyFromSymbol(codes, errors, sizeof codes);
    for (int i = 0; i < 7; i++)
        printf("%s\n", cudaGetErrorName((cudaError_t)codes[i]));
    cudaMallocManaged(&out, 4);
    memory<<<1, 1>>>(out);
    cudaDeviceSynchronize();
    printf("memory: %d\n", *out);
}
