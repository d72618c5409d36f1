// Forms of PTX beyond arithmetic. Each line of output is one thread's results, and is the same on a GPU.
#include <cstdarg>
#include <cstdio>
#include <cstring>

__device__ int numbers[4] = {10, 20, 30, 40};
__constant__ short constants[3] = {-1, -2, -3};
__device__ int *third = &numbers[2];
__device__ const short *last_constant = &constants[2];
__managed__ int managed = 5;

struct __attribute__((packed)) Packed {
    char tag;
    int *pointer;
};
__device__ Packed packed = {'p', &numbers[1]};

__global__ void initialisers()
{
    static int calls = 7;
    static const char *const words[] = {"zero", "on\"e\\?"};
    printf("initialisers %d %d %d %d %d %s\n", *third, *last_constant, *packed.pointer, managed++, calls++,
           words[numbers[0] / 10]);
}

// Far more in all than any stack holds.
__device__ __noinline__ void reuse_stack()
{
    for (int i = 0; i < 100000; i++) {
        int kept;
        asm volatile("{ .reg .u64 top, a, b; stacksave.u64 top; alloca.u64 a, 64, 16; alloca.u64 b, %2, 8;"
                     "st.local.u32 [a], %1; st.local.u32 [b], 0; ld.local.u32 %0, [a]; stackrestore.u64 top; }"
                     : "=r"(kept)
                     : "r"(i), "l"(8l + i % 100));
        if (kept != i)
            __trap();
    }
}

__global__ void assembly(int index)
{
    int chosen, looped, swapped, shadowed;
    unsigned long long wide;
    asm volatile("{ targets: .branchtargets A, B, C; brx.idx %1, targets;"
                 "A: mov.u32 %0, 100; bra END; B: mov.u32 %0, 200; bra END; C: mov.u32 %0, 300; END: }"
                 : "=r"(chosen)
                 : "r"(index));
    asm volatile("{ .reg .pred more; mov.u32 %0, 0; END: add.u32 %0, %0, (1 << 2) - 1; setp.lt.u32 more, %0, WARP_SZ;"
                 "@more bra END; }"
                 : "=r"(looped));
    asm volatile("{ .reg .v2 .b16 halves; mov.b32 halves, %1; mov.b32 %0, {halves.y, halves.x}; }"
                 : "=r"(swapped)
                 : "r"(0x12340000 + index));
    asm volatile("{ .reg .u32 x<2>; mov.u32 x1, 1; { .reg .u32 x1; mov.u32 x1, 2; mov.u32 x0, x1; }"
                 "mad.lo.u32 %0, x0, 10, x1; }"
                 : "=r"(shadowed));
    asm volatile("{ .reg .b32 high; mov.b64 {_, high}, %1; mov.b64 %0, {high, 0xffffffff}; }"
                 : "=l"(wide)
                 : "l"(0x500000000ull * index));
    reuse_stack();
    printf("assembly %d %d %x %d %llx\n", chosen, looped, swapped, shadowed, wide);
}

struct Mixed {
    char c;
    double d;
    short s[3];
};

__device__ __noinline__ int space_of(const void *pointer)
{
    return __isGlobal(pointer) + 2 * __isShared(pointer) + 4 * __isLocal(pointer);
}

__device__ __noinline__ Mixed twice(Mixed mixed, int i)
{
    mixed.s[i] *= 2;
    mixed.d *= 2;
    return mixed;
}

__global__ void parameters(signed char small, Mixed mixed, bool flag, const __grid_constant__ Mixed fixed, float4 four)
{
    __shared__ int shared;
    int local;
    Mixed result = twice(mixed, flag);
    printf("parameters %d %d %g %d %d %g spaces %d %d %d %d\n", small, result.c, result.d, result.s[1], fixed.s[flag + 1],
           four.w, space_of(numbers), space_of(&shared), space_of(&local), __isConstant(last_constant));
}

__device__ __noinline__ int sum_of(int count, ...)
{
    va_list values;
    va_start(values, count);
    int sum = 0;
    while (count--)
        sum += va_arg(values, int);
    va_end(values);
    return sum;
}

__device__ __noinline__ int on_stack(int count)
{
    int *values = (int *)alloca(count * sizeof(int)), sum = 0;
    for (int i = 0; i < count; i++)
        values[i] = i * numbers[0];
    for (int i = 0; i < count; i++)
        sum += values[i * 3 % count];
    return sum;
}

__device__ __noinline__ void leave_if(bool condition)
{
    if (condition)
        asm volatile("exit;");
}

extern __shared__ int dynamic[];

__device__ __noinline__ int exchange(int value)
{
    __shared__ int slots[2];
    slots[threadIdx.x] = value;
    dynamic[threadIdx.x] = 10 * value;
    __syncthreads();
    return slots[!threadIdx.x] + dynamic[!threadIdx.x];
}

template <int OWN> __global__ void calls()
{
    __shared__ volatile char own[OWN];
    own[OWN - 1] = 9;
    leave_if(threadIdx.x >= 2);
    int exchanged = exchange(threadIdx.x + 1);
    if (threadIdx.x == 0)
        printf("calls %d %d %d %d\n", exchanged, own[OWN - 1], sum_of(3, 1, 2, numbers[3]), on_stack(numbers[0]));
}

__global__ void __launch_bounds__(64) bounded()
{
    unsigned lane, below, shared_bytes;
    asm("mov.u32 %0, %%laneid; mov.u32 %1, %%lanemask_le; mov.u32 %2, %%dynamic_smem_size;"
        : "=r"(lane), "=r"(below), "=r"(shared_bytes));
    if (threadIdx.y == 4 && threadIdx.x == 3 && blockIdx.z == 1)
        printf("registers %u %x %u %u\n", lane, below, shared_bytes, gridDim.z * blockDim.y);
}

__global__ void unsupported(int *out)
{
    if (out)
        asm volatile("mov.u32 %0, %%pm0;" : "=r"(*out)); // unsupported
}

__global__ void traps()
{
    __trap();
}

int main(int argc, char **argv)
{
    if (argc > 1)
        unsupported<<<1, 1>>>(&managed);
    unsupported<<<1, 1>>>(nullptr);
    initialisers<<<1, 1>>>();
    initialisers<<<1, 1>>>();
    assembly<<<1, 1>>>(1);
    parameters<<<1, 1>>>(-3, {'a', 1.5, {1, 2, 3}}, true, {0, 0, {4, 5, 6}}, {1, 2, 3, 4.5f});
    calls<3><<<1, 4, 8>>>();
    calls<1001><<<1, 4, 8>>>();
    bounded<<<dim3(1, 1, 2), dim3(8, 8), 24>>>();
    cudaDeviceSynchronize();
    bounded<<<1, 65>>>();
    printf("too many threads: %d\n", cudaGetLastError() != cudaSuccess);
    traps<<<1, 1>>>();
    printf("trap: %d\n", cudaDeviceSynchronize() != cudaSuccess);
}
