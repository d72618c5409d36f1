// Prints what calls return, in a form that is the same on every GPU of one architecture.
#pragma once
#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <thread>
#include <vector>

static void show(const char *call, cudaError_t error)
{
    printf("%s: %s", call, cudaGetErrorName(error));
    cudaError_t last = cudaGetLastError();
    if (last != error)
        printf(", last %s", cudaGetErrorName(last));
    printf("\n");
}

#define SHOW(...) show(#__VA_ARGS__, __VA_ARGS__)
#define LAUNCH(...) (__VA_ARGS__, show(#__VA_ARGS__, cudaPeekAtLastError()))
#define VALUE(...) printf("%s = %lld\n", #__VA_ARGS__, (long long)(__VA_ARGS__))
// For a call that only prepares the next ones.
#define OK(...) do { if (cudaError_t error = __VA_ARGS__) show(#__VA_ARGS__, error); } while (0)

__global__ void nothing() {}
__global__ void set(int *to, int value) { to[threadIdx.x] = value; }
__global__ void add(int *to, int value) { to[threadIdx.x] += value; }
__global__ void append_digit(int *to, int digit) { *to = *to * 10 + digit; }

template <class T = int> static T *device_zeros(size_t count = 1)
{
    T *memory;
    OK(cudaMalloc(&memory, count * sizeof(T)));
    OK(cudaMemset(memory, 0, count * sizeof(T)));
    OK(cudaDeviceSynchronize());
    return memory;
}

static int read(const int *device)
{
    int value = -1;
    OK(cudaDeviceSynchronize());
    OK(cudaMemcpy(&value, device, sizeof value, cudaMemcpyDeviceToHost));
    return value;
}

static cudaStream_t new_stream(unsigned flags = 0)
{
    cudaStream_t stream;
    OK(cudaStreamCreateWithFlags(&stream, flags));
    return stream;
}

static cudaEvent_t new_event(unsigned flags = 0)
{
    cudaEvent_t event;
    OK(cudaEventCreateWithFlags(&event, flags));
    return event;
}

// Holds a stream up until it is opened, or for about two seconds, so that a call which waits when it should not shows.
struct Gate {
    std::atomic<bool> opened{false}, passed{false};

    explicit Gate(cudaStream_t stream)
    {
        OK(cudaLaunchHostFunc(stream, [](void *self) {
            Gate *gate = (Gate *)self;
            for (int i = 0; i < 2000 && !gate->opened; i++)
                std::this_thread::sleep_for(std::chrono::milliseconds(1));
            gate->passed = true;
        }, this));
    }

    void open()
    {
        VALUE(passed);
        opened = true;
        OK(cudaDeviceSynchronize());
    }
};

// Kernels are loaded on first use, and loading waits for the device.
static void load_kernels()
{
    cudaFuncAttributes unused;
    for (const void *kernel : {(const void *)nothing, (const void *)set, (const void *)add, (const void *)append_digit})
        OK(cudaFuncGetAttributes(&unused, kernel));
}
