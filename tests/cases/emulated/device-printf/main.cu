// printf, malloc and free in kernels.
#include <cmath>
#include <cstdio>
#include <cstdlib>

// Through a variable, so that the compiler neither checks the format nor rewrites the call.
#define TRY(format, ...) do { const char *volatile text = format; printf(" -> %d\n", printf(text, ##__VA_ARGS__)); } while (0)

__global__ void formats(long long big, double real)
{
    __shared__ char shared[4];
    char local[] = {'l', (char)('a' + threadIdx.x), 0};
    shared[0] = 's', shared[1] = 0;
    TRY("plain");
    TRY("%%|%d%%", 5);
    TRY("%d|%i|%u|%o|%x|%X|%c", -1, -2, -3, 8, 255, 255, 'c');
    TRY("%+d|% d|%05d|%-5d|%#x|%#o|%.3d|%8.3d", 1, 2, 3, 4, 5, 6, 7, 8);
    TRY("%hd|%hu|%ld|%lu|%lld|%llx", 70000, 70000, big, big, big, big);
    TRY("%d|%f|%d|%lf", 1, real, 2, real);
    TRY("%e|%E|%g|%G|%a|%A|%.0f|%#.0f|%12.4e|%-+9.2f|", real, real, real, 1e-10, real, real, real, real, real, real);
    TRY("%f|%f|%f|%g|%.20f", INFINITY, -INFINITY, nan(""), -0.0, 0.1f);
    TRY("%s|%8s|%-8s|%.2s|%s", "text", "text", "text", "text", (char *)nullptr);
    TRY("%s|%s", local, shared);
    TRY("%p|%p|%12p|", (void *)0x1234, nullptr, (void *)0x1234);
    TRY("%F|%d", real, 7);
    TRY("%*d|%d", 5, 1, 7);
    TRY("%y|%d", 7);
    TRY("%5%|%d", 7);
    TRY("end %");
    TRY("%d %d %d %d %d %d %d %d %d %d %d %d %d %d %d %d %d %d %d %d %d %d %d %d %d %d %d %d %d %d %d %d", 1, 2, 3, 4, 5, 6, 7, 8, 9, 10,
        11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31, 32);
    TRY(nullptr);
}

__global__ void in_step(int turns)
{
    printf("a%d ", threadIdx.x);
    for (int i = 0; i < turns; i++)
        if (threadIdx.x != i)
            printf("b%d.%d ", i, threadIdx.x);
    printf("c%d\n", threadIdx.x);
}

__global__ void say(const char letter)
{
    printf("device %c\n", letter);
}

__device__ int faults;

__global__ void churn()
{
    unsigned t = blockIdx.x * blockDim.x + threadIdx.x;
    for (unsigned turn = 0; turn < 20; turn++) {
        unsigned count = 1 + (t * 7 + turn * 13) % 90, *block = (unsigned *)malloc(count * sizeof *block);
        for (unsigned i = 0; i < count; i++)
            block[i] = t;
        __syncthreads();
        for (unsigned i = 0; i < count; i++)
            atomicAdd(&faults, block[i] != t || (size_t)block % 16);
        free(block);
    }
}

__device__ void *volatile kept;

__global__ void limits()
{
    printf("faults %d\n", faults);
    for (size_t size : {(size_t)0, (size_t)4 << 20, (size_t)64 << 20}) {
        kept = malloc(size);
        printf("malloc %llu: %s\n", (unsigned long long)size, kept ? "granted" : "refused");
        free(kept);
    }
    kept = __nv_aligned_device_malloc(100, 1024);
    printf("aligned %d\n", kept && (size_t)kept % 1024 == 0);
}

int main()
{
    setvbuf(stdout, nullptr, _IOLBF, 0);
    in_step<<<1, 3>>>(2);
    cudaDeviceSynchronize();
    say<<<1, 1>>>('a');
    printf("host a\n");
    cudaDeviceSynchronize();
    churn<<<8, 64>>>();
    limits<<<1, 1>>>();
    cudaDeviceSynchronize();
    printf("new limit: %s\n", cudaGetErrorName(cudaDeviceSetLimit(cudaLimitMallocHeapSize, 16 << 20)));
    say<<<1, 1>>>('b');
    cudaDeviceReset();
    printf("after the reset\n");
    formats<<<1, 1>>>(-5000000000ll, 1234.5678);
    cudaDeviceSynchronize();
}
