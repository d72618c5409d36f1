// A fault ends a process's use of the device, so each runs in a child. With an argument, only that one runs, in the
// process itself. Those after `recorded` hang a GPU, crash, or end differently from run to run.
#include <cassert>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <sys/wait.h>
#include <thread>
#include <unistd.h>

__device__ int sink;

__global__ void stage(int *out)
{
    extern __shared__ int staged[];
    staged[threadIdx.x] = threadIdx.x; // the staging
    __syncthreads();
    *out = staged[blockDim.x - 1];
}

__global__ void store(int *target, long index)
{
    target[index + threadIdx.x] = 1; // the store
}

__global__ void load_vector(const int4 *source)
{
    int4 vector = *source; // the vector
    sink = vector.x + vector.y + vector.z + vector.w;
}

__global__ void store_shared(int offset)
{
    __shared__ int part[8];
    volatile char *bytes = (char *)part;
    *(volatile int *)(bytes + offset) = 1;
}

__global__ void trap()
{
    __trap(); // the trap
}

__global__ void check(int limit)
{
    printf("before %d\n", threadIdx.x);
    assert(threadIdx.x < limit);
}

__device__ __noinline__ int descend(int depth)
{
    volatile int frame[16];
    frame[depth % 16] = depth;
    return depth ? descend(depth - 1) * 3 + frame[depth % 16] : 0;
}

__global__ void recurse(int depth)
{
    sink = descend(depth);
}

__global__ void call(int (*function)(int))
{
    sink = function ? function(1) : descend(1);
}

__device__ void *volatile block;

__global__ void free_twice()
{
    block = malloc(16);
    free(block);
    free(block);
}

__global__ void write_surface(cudaSurfaceObject_t surface, int x)
{
    surf2Dwrite(1.f, surface, x, 0);
}

__global__ void read_texture(cudaTextureObject_t texture)
{
    printf("fetched %d %g\n", tex1Dfetch<int>(texture, 0), tex2D<float>(texture, 1, 1));
}

__global__ void miss_barrier()
{
    if (threadIdx.x < 5)
        __syncwarp(); // the warp's wait
    else
        __syncthreads(); // the block's wait
}

__global__ void leave_out_of_mask()
{
    sink = __shfl_sync(0xffff, threadIdx.x, 0); // the shuffle
}

static int *allocate(size_t size = 400)
{
    int *memory;
    cudaMalloc(&memory, size); // the allocation
    return memory;
}

static int *freed()
{
    int *memory = allocate(64 << 20);
    cudaFree(memory);
    return memory;
}

static cudaSurfaceObject_t surface()
{
    cudaResourceDesc resource = {cudaResourceTypeArray};
    cudaChannelFormatDesc format = cudaCreateChannelDesc<float>();
    cudaMallocArray(&resource.res.array.array, &format, 4, 4, cudaArraySurfaceLoadStore);
    cudaSurfaceObject_t made;
    cudaCreateSurfaceObject(&made, &resource);
    return made;
}

static void use_registered(int *memory)
{
    memory[0] = 0, memory[1] = 7;
    int *mapped;
    cudaHostRegister(memory, 8, cudaHostRegisterMapped);
    cudaHostGetDevicePointer(&mapped, memory, 0);
    store<<<1, 1>>>(mapped, 0);
    cudaDeviceSynchronize();
    cudaHostUnregister(memory);
    printf("host has %d %d\n", memory[0], memory[1]);
}

static int statics[2];

// The rest of a registered page belongs to another thread, and to a child.
static void register_beside_others()
{
    alignas(64) static volatile int page[16];
    std::thread writer([] {
        for (int i = 0; i < 20000000; i++)
            page[8] = page[8] + 1;
        page[9] = 1;
    });
    while (!page[9])
        cudaHostRegister((void *)page, 8, 0), cudaHostUnregister((void *)page);
    writer.join();
    cudaHostRegister((void *)page, 8, 0);
    if (fork() == 0)
        page[8] = 0, _exit(0);
    wait(nullptr);
    fprintf(stderr, "counted %d\n", page[8]);
}

const struct {
    const char *name;
    void (*cause)();
} faults[] = {
    {"null", [] { store<<<1, 1>>>(nullptr, 3); }},
    {"host", [] { store<<<1, 1>>>((int *)malloc(400), 0); }},
    {"garbage", [] { store<<<1, 1>>>((int *)0xdeadbeefdeadbee0, 0); }},
    {"just-past", [] { store<<<1, 1>>>(allocate(), 100); }},
    {"misaligned", [] { load_vector<<<1, 1>>>((int4 *)(allocate() + 1)); }},
    {"shared-far", [] { store_shared<<<1, 1>>>(1 << 20); }},
    {"shared-misaligned", [] { store_shared<<<1, 1>>>(2); }},
    {"trap", [] { trap<<<2, 64>>>(); }},
    {"assert", [] { check<<<1, 4>>>(2); }},
    {"overflow", [] { recurse<<<1, 1>>>(1000000); }},
    {"deep", [] { cudaDeviceSetLimit(cudaLimitStackSize, 32768), recurse<<<1, 2>>>(200); }},
    {"host-function", [] { call<<<1, 1>>>(abs); }},
    {"free-twice", [] { free_twice<<<1, 1>>>(); }},
    {"surface-outside", [] { write_surface<<<1, 1>>>(surface(), 16); }},
    {"surface-misaligned", [] { write_surface<<<1, 1>>>(surface(), 2); }},
    {"no-texture", [] { read_texture<<<1, 1>>>(0); }},
    {"registered", [] { int local[2]; use_registered(local), use_registered(statics), use_registered((int *)malloc(8)); }},
    {"recorded", nullptr},
    {"far-past", [] { store<<<4, 32>>>(allocate(), 1 << 28); }},
    {"no-shared-size", [] { stage<<<1, 32>>>(allocate()); }},
    {"freed", [] { store<<<1, 1>>>(freed(), 5); }},
    {"own-handler", [] { allocate(), signal(SIGSEGV, [](int) { _exit(9); }), store<<<1, 1>>>(nullptr, 0); }},
    {"neighbours", register_beside_others},
    {"deadlock", [] { miss_barrier<<<1, 64>>>(); }},
    {"mask", [] { leave_out_of_mask<<<1, 32>>>(); }},
    {"host-read", [] { printf("%d\n", allocate()[2]); }}, // the host's read
};

static void run(const char *name, void (*cause)())
{
    cause();
    cudaError_t first = cudaDeviceSynchronize();
    cudaGetLastError();
    void *memory;
    printf("%s: %s, then %s\n", name, cudaGetErrorName(first), cudaGetErrorName(cudaMalloc(&memory, 4)));
}

int main(int count, char **arguments)
{
    for (auto fault : faults) {
        if (count > 1 ? !strcmp(arguments[1], fault.name) : fault.cause && fork() == 0) {
            run(fault.name, fault.cause);
            return 0;
        }
        if (count == 1 && !fault.cause)
            break;
        wait(nullptr);
    }
}
