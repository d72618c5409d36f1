// Ignores the errors of its calls, and ends before its last kernel. A comment gives words of the line's report.
#include <cuda/std/chrono>

__constant__ int weights[4];

__global__ void __launch_bounds__(64) store(int *cell)
{
    *cell = weights[0];
}

__global__ void store_late(int *cell)
{
    using namespace cuda::std::chrono;
    for (auto end = system_clock::now() + milliseconds(2200); system_clock::now() < end;)
        __nanosleep(1000000);
    *cell = 1; // writes 4 bytes
}

int main()
{
    int *cells, *freed, on_host[8] = {};
    cudaMalloc(&cells, 16);
    cudaMalloc(&freed, 16);
    cudaFree(freed);

    for (int i = 0; i < 1000; i++)
        store<<<1, dim3(64, 64)>>>(cells); // blocks of (64,64,1) threads
    store<<<0, 1>>>(cells); // a grid of (0,1,1) blocks
    store<<<1, 65>>>(cells); // __launch_bounds__ allow 64
    store<<<1, 1, 50000>>>(cells); // 50000 bytes of dynamic shared memory
    cudaMemcpy(on_host, cells, 32, cudaMemcpyDeviceToHost); // uses 32 bytes at an address that is at offset 0 of the 16
    cudaMemcpy(on_host, cells, 16, cudaMemcpyHostToDevice); // the destination is on the device
    cudaMemcpyToSymbol(weights, on_host, 32); // a variable that has 16
    cudaMemcpyToSymbol(&weights, on_host, 16); // cudaErrorInvalidSymbol
    cudaMemset(freed, 0, 16); // after they were freed
    cudaFree(cells + 1); // frees memory at an address that is at offset 4

    // A program may well try for more memory than there is.
    cudaMalloc(&freed, 1ul << 60);
    store_late<<<1, 1>>>(cells + 4);
}
