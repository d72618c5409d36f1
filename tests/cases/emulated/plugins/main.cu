// Loads and unloads a library with kernels. Built with --default-stream per-thread.
#define OWN 1
#include "count.cuh"
#include <cstdio>
#include <dlfcn.h>
#include <thread>

__global__ void wait_for(volatile int *flag) { while (!*flag) {} }

int main(int, char **argv)
{
    int *cell, value;
    cudaMalloc(&cell, 4);
    for (int round = 0; round < 2; round++) {
        cudaMemset(cell, 0, 4);
        void *library = dlopen(argv[1], RTLD_NOW);
        int calls = ((int (*)(int *))dlsym(library, "plugin"))(cell);
        dlclose(library);
        add_own<<<1, 1>>>(cell);
        add<100><<<1, 1>>>(cell);
        cudaMemcpy(&value, cell, 4, cudaMemcpyDeviceToHost);
        printf("%d %d %s\n", calls, value, cudaGetErrorName(cudaGetLastError()));
    }

    // In one stream, this would never end.
    cudaMemset(cell, 0, 4);
    cudaDeviceSynchronize();
    wait_for<<<1, 1>>>(cell);
    std::thread([=] { add_own<<<1, 1>>>(cell); }).join();
    printf("%s\n", cudaGetErrorName(cudaStreamSynchronize(0)));
}
