// The host's calls for arrays, textures and surfaces, with their error codes, and the instructions for surfaces.
#include <cstdio>
#include <cstring>
#include <initializer_list>

#define SHOW(call) printf("%s: %s\n", #call, cudaGetErrorName(call))

const auto FLOAT = cudaChannelFormatKindFloat, SIGNED = cudaChannelFormatKindSigned, UNSIGNED = cudaChannelFormatKindUnsigned;
const cudaChannelFormatDesc REAL = {32, 0, 0, 0, FLOAT}, BYTES = {8, 8, 8, 8, UNSIGNED}, WORD = {32, 0, 0, 0, SIGNED};

static void print_info(cudaArray_t array)
{
    cudaChannelFormatDesc format;
    cudaExtent size;
    unsigned flags;
    cudaArrayGetInfo(&format, &size, &flags, array);
    printf("  %zu %zu %zu, flags %u, format %d %d %d %d %d\n", size.width, size.height, size.depth, flags, format.x, format.y,
           format.z, format.w, format.f);
}

static cudaError_t allocate(cudaChannelFormatDesc format, cudaExtent size, unsigned flags = 0)
{
    cudaArray_t array = nullptr;
    cudaError_t error = cudaMalloc3DArray(&array, &format, size, flags);
    if (!error && array)
        print_info(array);
    return error ? error : cudaFreeArray(array);
}

static void arrays()
{
    SHOW(allocate(REAL, {5}));
    SHOW(allocate(REAL, {0}));
    SHOW(allocate(REAL, {0, 4}));
    SHOW(allocate(REAL, {5, 0, 3}));
    SHOW(allocate(REAL, {5, 0, 3}, cudaArrayLayered));
    SHOW(allocate(REAL, {5, 4}, cudaArrayLayered));
    SHOW(allocate(REAL, {5, 4, 2049}, cudaArrayLayered));
    SHOW(allocate(REAL, {5, 4, 6}, cudaArrayCubemap));
    SHOW(allocate(REAL, {4, 4, 12}, cudaArrayCubemap));
    SHOW(allocate(REAL, {4, 4, 12}, cudaArrayCubemap | cudaArrayLayered));
    SHOW(allocate(REAL, {4, 4, 8}, cudaArrayCubemap | cudaArrayLayered));
    SHOW(allocate(REAL, {4, 4, 4}, cudaArrayTextureGather));
    SHOW(allocate(REAL, {4}, cudaArrayTextureGather));
    SHOW(allocate(REAL, {4}, 0x1000));
    SHOW(allocate(REAL, {131072}));
    SHOW(allocate(REAL, {131073}));
    SHOW(allocate(REAL, {32769}, cudaArraySurfaceLoadStore));
    SHOW(allocate(REAL, {131072, 1}));
    SHOW(allocate(REAL, {1, 65537}));
    SHOW(allocate(REAL, {16385, 1, 1}));
    SHOW(allocate(REAL, {1, 1, 32768}));
    SHOW(allocate(REAL, {1, 1, 32769}));
    SHOW(allocate({8, 8, 8, 0, UNSIGNED}, {4}));
    SHOW(allocate({8, 16, 0, 0, UNSIGNED}, {4}));
    SHOW(allocate({8, 0, 8, 0, UNSIGNED}, {4}));
    SHOW(allocate({8, 0, 0, 0, FLOAT}, {4}));
    SHOW(allocate({64, 0, 0, 0, FLOAT}, {4}));
    SHOW(allocate({16, 16, 0, 0, FLOAT}, {4}));
    SHOW(allocate({0, 0, 0, 0, cudaChannelFormatKindNone}, {4}));
    SHOW(allocate({8, 8, 0, 0, cudaChannelFormatKindUnsignedNormalized8X2}, {4}));
    SHOW(allocate({16, 0, 0, 0, cudaChannelFormatKindSignedNormalized16X1}, {4}));
    SHOW(allocate({8, 0, 0, 0, cudaChannelFormatKindSignedNormalized16X1}, {4}));
    cudaArray_t array, level;
    cudaMipmappedArray_t mipmap;
    SHOW(cudaMallocArray(nullptr, &REAL, 4));
    SHOW(cudaMallocArray(&array, nullptr, 4));
    SHOW(cudaMallocArray(&array, &REAL, 4, 4, cudaArrayLayered));
    SHOW(cudaFreeArray(nullptr));
    SHOW(cudaFreeMipmappedArray(nullptr));
    SHOW(cudaArrayGetInfo(nullptr, nullptr, nullptr, nullptr));
    SHOW(cudaMallocMipmappedArray(&mipmap, &REAL, {20, 3}, 0));
    SHOW(cudaMallocMipmappedArray(&mipmap, &REAL, {20, 3, 40}, 99, cudaArrayLayered));
    for (unsigned i : {0, 2, 4, 5}) {
        cudaError_t error = cudaGetMipmappedArrayLevel(&level, mipmap, i);
        printf("level %u: %s\n", i, cudaGetErrorName(error));
        if (!error)
            print_info(level);
    }
    SHOW(cudaFreeMipmappedArray(mipmap));
}

static cudaResourceDesc of_array(cudaChannelFormatDesc format, cudaExtent size = {8, 4}, unsigned flags = 0)
{
    cudaResourceDesc resource = {cudaResourceTypeArray};
    cudaMalloc3DArray(&resource.res.array.array, &format, size, flags);
    return resource;
}

static cudaResourceDesc of_memory(char *memory, size_t size, cudaChannelFormatDesc format = REAL)
{
    cudaResourceDesc resource = {cudaResourceTypeLinear};
    resource.res.linear = {memory, format, size};
    return resource;
}

static cudaResourceDesc of_rows(char *memory, size_t width, size_t height, size_t pitch)
{
    cudaResourceDesc resource = {cudaResourceTypePitch2D};
    resource.res.pitch2D = {memory, REAL, width, height, pitch};
    return resource;
}

static cudaError_t create(cudaResourceDesc resource, int filter = 0, int read = 0, int mode = 0)
{
    cudaTextureDesc desc = {{(cudaTextureAddressMode)mode}, (cudaTextureFilterMode)filter, (cudaTextureReadMode)read};
    cudaTextureObject_t texture;
    if (cudaError_t error = cudaCreateTextureObject(&texture, &resource, &desc, nullptr))
        return error;
    cudaResourceDesc same;
    cudaGetTextureObjectResourceDesc(&same, texture);
    cudaGetTextureObjectTextureDesc(&desc, texture);
    printf("  type %d, mode %d, filter %d, read %d\n", same.resType, desc.addressMode[0], desc.filterMode, desc.readMode);
    return cudaDestroyTextureObject(texture);
}

static void textures()
{
    char *memory;
    cudaMalloc(&memory, 1 << 16);
    SHOW(create(of_array(REAL), 1, 0, 2));
    SHOW(create(of_array(REAL), 0, 1));
    SHOW(create(of_array({16, 0, 0, 0, FLOAT}), 0, 1));
    SHOW(create(of_array(BYTES), 1, 0));
    SHOW(create(of_array(BYTES), 1, 1));
    SHOW(create(of_array(WORD), 0, 1));
    SHOW(create(of_array(WORD), 1, 1));
    SHOW(create(of_array({8, 0, 0, 0, cudaChannelFormatKindUnsignedNormalized8X1}), 1, 0));
    SHOW(create(of_array({8, 0, 0, 0, cudaChannelFormatKindUnsignedNormalized8X1}), 1, 1));
    SHOW(create(of_array(REAL), 2));
    SHOW(create(of_array(REAL), 0, 0, 4));
    SHOW(create({cudaResourceTypeArray}));
    SHOW(create({(cudaResourceType)9}));
    SHOW(create(of_memory(memory, 400)));
    SHOW(create(of_memory(memory, 400), 1));
    SHOW(create(of_memory(memory, 400, WORD), 1));
    SHOW(create(of_memory(memory, 401)));
    SHOW(create(of_memory(memory, 0)));
    SHOW(create(of_memory(memory + 4, 400)));
    SHOW(create(of_memory(memory + 256, 400)));
    SHOW(create(of_memory(memory + 512, 400)));
    SHOW(create(of_memory(nullptr, 400)));
    SHOW(create(of_memory(memory, 1 << 17)));
    SHOW(create(of_memory(memory, 400, {32, 32, 32, 0, FLOAT})));
    SHOW(create(of_rows(memory, 8, 4, 32)));
    SHOW(create(of_rows(memory, 9, 4, 32)));
    SHOW(create(of_rows(memory, 8, 4, 48)));
    SHOW(create(of_rows(memory + 32, 8, 4, 32)));
    cudaSurfaceObject_t surface;
    cudaResourceDesc resource = of_array(REAL);
    SHOW(cudaCreateSurfaceObject(&surface, &resource));
    resource = of_memory(memory, 400);
    SHOW(cudaCreateSurfaceObject(&surface, &resource));
    SHOW(cudaDestroyTextureObject(0));
    SHOW(cudaDestroySurfaceObject(0));
    SHOW(cudaGetTextureObjectResourceDesc(&resource, 0));
}

enum Shape { ONE, TWO, THREE, ONE_LAYERED, TWO_LAYERED, CUBE, CUBE_LAYERED };

template <class T, cudaSurfaceBoundaryMode MODE>
__device__ T access(cudaSurfaceObject_t surface, Shape shape, bool writes, T value, int x, int y, int z)
{
#define ACCESS(name, ...) (writes ? name##write(value, surface, __VA_ARGS__, MODE), value : name##read<T>(surface, __VA_ARGS__, MODE))
    x *= sizeof(T);
    switch (shape) {
    case ONE: return ACCESS(surf1D, x);
    case TWO: return ACCESS(surf2D, x, y);
    case THREE: return ACCESS(surf3D, x, y, z);
    case ONE_LAYERED: return ACCESS(surf1DLayered, x, z);
    case TWO_LAYERED: return ACCESS(surf2DLayered, x, y, z);
    case CUBE: return ACCESS(surfCubemap, x, y, z);
    default: return ACCESS(surfCubemapLayered, x, y, z);
    }
}

__device__ unsigned digest;

// One thread, since clamped writes land on each other.
template <class T, cudaSurfaceBoundaryMode MODE> __global__ void sweep(cudaSurfaceObject_t surface, Shape shape, bool writes, int depth)
{
    unsigned hash = 1;
    int margin = shape == CUBE || shape == CUBE_LAYERED ? 0 : 1;
    for (int z = -margin; z < depth + margin; z++)
        for (int y = -1; y < 7; y++)
            for (int x = -2; x < 4 + 24 / (int)sizeof(T); x++) {
                T value;
                unsigned char bytes[sizeof(T)];
                for (unsigned char &byte : bytes)
                    byte = (hash = hash * 1664525 + 1013904223) >> 24;
                memcpy(&value, bytes, sizeof value);
                value = access<T, MODE>(surface, shape, writes, value, x, y, z);
                memcpy(bytes, &value, sizeof value);
                for (unsigned char byte : bytes)
                    hash = hash * 31 + byte;
            }
    digest = hash;
}

template <class T> static void surfaces(const char *name, cudaChannelFormatDesc format)
{
    const struct { Shape shape; cudaExtent size; unsigned flags; } all[] = {
        {ONE, {4}}, {TWO, {4, 5}}, {THREE, {4, 5, 3}}, {ONE_LAYERED, {4, 0, 3}, cudaArrayLayered}, {TWO_LAYERED, {4, 5, 3}, cudaArrayLayered},
        {CUBE, {4, 4, 6}, cudaArrayCubemap}, {CUBE_LAYERED, {4, 4, 12}, cudaArrayCubemap | cudaArrayLayered}};
    for (auto each : all) {
        cudaResourceDesc resource = of_array(format, each.size, each.flags | cudaArraySurfaceLoadStore);
        cudaSurfaceObject_t surface;
        printf("surface %s %d: %s", name, each.shape, cudaGetErrorName(cudaCreateSurfaceObject(&surface, &resource)));
        auto show = [] {
            unsigned hash = 0;
            cudaMemcpyFromSymbol(&hash, digest, sizeof hash);
            printf(" %08x", hash);
        };
        sweep<T, cudaBoundaryModeZero><<<1, 1>>>(surface, each.shape, true, each.size.depth);
        sweep<T, cudaBoundaryModeZero><<<1, 1>>>(surface, each.shape, false, each.size.depth);
        show();
        sweep<T, cudaBoundaryModeClamp><<<1, 1>>>(surface, each.shape, false, each.size.depth);
        show();
        sweep<T, cudaBoundaryModeClamp><<<1, 1>>>(surface, each.shape, true, each.size.depth);
        sweep<T, cudaBoundaryModeZero><<<1, 1>>>(surface, each.shape, false, each.size.depth);
        show();
        printf(" %s\n", cudaGetErrorName(cudaDestroySurfaceObject(surface)));
    }
}

__global__ void fetch_word(cudaTextureObject_t texture)
{
    digest = tex2DLayered<unsigned>(texture, 1, 0, 1);
}

static cudaError_t view(cudaResourceViewDesc view)
{
    unsigned words[4][2][3], fetched = 0;
    for (unsigned i = 0; i < 24; i++)
        words[i / 6][i / 3 % 2][i % 3] = 0x3f808182 + i;
    cudaResourceDesc resource = of_array(REAL, {3, 2, 4}, cudaArrayLayered);
    cudaMemcpy3DParms copy = {};
    copy.srcPtr = {words, sizeof words[0][0], 3, 2};
    copy.dstArray = resource.res.array.array, copy.extent = {3, 2, 4}, copy.kind = cudaMemcpyHostToDevice;
    cudaMemcpy3D(&copy);
    cudaTextureDesc desc = {};
    cudaTextureObject_t texture;
    if (cudaError_t error = cudaCreateTextureObject(&texture, &resource, &desc, &view))
        return error;
    fetch_word<<<1, 1>>>(texture);
    cudaMemcpyFromSymbol(&fetched, digest, sizeof fetched);
    printf("  %x\n", fetched);
    return cudaGetTextureObjectResourceViewDesc(&view, texture);
}

static void views()
{
    SHOW(view({cudaResViewFormatUnsignedInt1, 3, 2, 4, 0, 0, 0, 3}));
    SHOW(view({cudaResViewFormatUnsignedInt1, 3, 2, 4, 0, 0, 2, 3}));
    SHOW(view({cudaResViewFormatUnsignedInt1, 3, 2, 4}));
    SHOW(view({cudaResViewFormatSignedChar4, 3, 2, 4, 0, 0, 0, 3}));
    SHOW(view({cudaResViewFormatNone, 3, 2, 4, 0, 0, 1, 3}));
    SHOW(view({cudaResViewFormatUnsignedInt2, 3, 2, 4, 0, 0, 0, 3}));
    SHOW(view({cudaResViewFormatUnsignedInt1, 2, 2, 4, 0, 0, 0, 3}));
    SHOW(view({cudaResViewFormatUnsignedInt1, 3, 2, 4, 0, 0, 0, 4}));
    SHOW(view({cudaResViewFormatUnsignedInt1, 3, 2, 4, 0, 1, 0, 3}));
}

int main()
{
    setvbuf(stdout, nullptr, _IOLBF, 0);
    arrays();
    textures();
    surfaces<uchar4>("uchar4", BYTES);
    surfaces<uint4>("uint4", {32, 32, 32, 32, UNSIGNED});
    surfaces<unsigned char>("bytes of words", WORD);
    surfaces<uint2>("pairs of words", WORD);
    views();
}
