// Seeded fetches from textures of every shape, format and mode. Each line sums up one case's results.
// With a folder as its argument, it also saves each case's texels, samples and results there.
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <string>
#include <vector>

enum Fetch { FETCH, ONE, TWO, THREE, ONE_LAYERED, TWO_LAYERED, CUBE, CUBE_LAYERED, GATHER, OFFSET, WHOLE, QUERY };
enum Level { BASE, LOD, GRADIENT };
enum Resource { ARRAY, MIPMAP, LINEAR, PITCHED };
enum Texels { RANDOM, RAMP, CORNERS, LEVELS, WIDE, SPECIAL };
enum Places { AROUND, INSIDE, STEPS, EDGES };

struct Format {
    const char *name;
    int bits, channels;
    cudaChannelFormatKind kind;
    bool normalizes;
};
const auto FLOAT = cudaChannelFormatKindFloat, SIGNED = cudaChannelFormatKindSigned,
           UNSIGNED = cudaChannelFormatKindUnsigned;
const Format F32 = {"f32x4", 32, 4, FLOAT}, F16 = {"f16x4", 16, 4, FLOAT}, UNORM8 = {"unorm8x4", 8, 4, UNSIGNED, true},
             SNORM8 = {"snorm8x4", 8, 4, SIGNED, true}, UNORM16 = {"unorm16x4", 16, 4, UNSIGNED, true},
             SNORM16 = {"snorm16x4", 16, 4, SIGNED, true};

struct Case {
    std::string name;
    Fetch fetch;
    cudaExtent size;
    Format format = F32;
    Resource resource = ARRAY;
    Level level = BASE;
    Texels texels = RANDOM;
    Places places = AROUND;
    unsigned levels = 1, samples = 1024;
    cudaTextureDesc desc = {};
};

struct Sample {
    float x, y, z, lod;
    float4 dx, dy;
    int layer, unused[3];
};

#define WITH_LEVEL(name, dx, dy, ...)                                                                                  \
    (level == BASE  ? name<T>(texture, __VA_ARGS__)                                                                    \
     : level == LOD ? name##Lod<T>(texture, __VA_ARGS__, s.lod)                                                        \
                    : name##Grad<T>(texture, __VA_ARGS__, dx, dy))

template <class T> __device__ T fetch_one(cudaTextureObject_t texture, Fetch fetch, Level level, const Sample &s)
{
    float2 dx = {s.dx.x, s.dx.y}, dy = {s.dy.x, s.dy.y};
    switch (fetch) {
    case FETCH: return tex1Dfetch<T>(texture, (int)floorf(s.x));
    case ONE: return WITH_LEVEL(tex1D, dx.x, dy.x, s.x);
    case TWO: return WITH_LEVEL(tex2D, dx, dy, s.x, s.y);
    case THREE: return WITH_LEVEL(tex3D, s.dx, s.dy, s.x, s.y, s.z);
    case ONE_LAYERED: return WITH_LEVEL(tex1DLayered, dx.x, dy.x, s.x, s.layer);
    case TWO_LAYERED: return WITH_LEVEL(tex2DLayered, dx, dy, s.x, s.y, s.layer);
    case CUBE: return WITH_LEVEL(texCubemap, s.dx, s.dy, s.x, s.y, s.z);
    case CUBE_LAYERED: return WITH_LEVEL(texCubemapLayered, s.dx, s.dy, s.x, s.y, s.z, s.layer);
    default: return tex2Dgather<T>(texture, s.x, s.y, s.layer & 3);
    }
}

__global__ void fetch_all(cudaTextureObject_t texture, Fetch fetch, Level level, bool is_real, const Sample *samples,
                          uint4 *results)
{
    unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    Sample s = samples[i];
    float4 f;
    if (fetch == OFFSET)
        asm("tex.2d.v4.f32.f32 {%0, %1, %2, %3}, [%4, {%5, %6}], {%7, %8};"
            : "=f"(f.x), "=f"(f.y), "=f"(f.z), "=f"(f.w) : "l"(texture), "f"(s.x), "f"(s.y), "r"(s.layer), "r"(-2));
    else if (fetch == WHOLE)
        asm("tex.2d.v4.f32.s32 {%0, %1, %2, %3}, [%4, {%5, %6}];"
            : "=f"(f.x), "=f"(f.y), "=f"(f.z), "=f"(f.w) : "l"(texture), "r"((int)floorf(s.x)), "r"((int)floorf(s.y)));
    else if (is_real)
        f = fetch_one<float4>(texture, fetch, level, s);
    if (is_real)
        results[i] = {__float_as_uint(f.x), __float_as_uint(f.y), __float_as_uint(f.z), __float_as_uint(f.w)};
    else
        results[i] = fetch_one<uint4>(texture, fetch, level, s);
}

__global__ void query(cudaTextureObject_t texture, uint4 *results)
{
    uint4 &r = results[blockIdx.x * blockDim.x + threadIdx.x] = {};
    asm("txq.width.b32 %0, [%3]; txq.height.b32 %1, [%3]; txq.depth.b32 %2, [%3];" : "=r"(r.x), "=r"(r.y), "=r"(r.z) : "l"(texture));
}

static const char *folder;
static uint64_t seed;

static uint32_t random_bits()
{
    seed = seed * 6364136223846793005ull + 1442695040888963407ull;
    return seed >> 32;
}

static float random_between(double low, double high)
{
    volatile double step = (high - low) * (random_bits() / 4294967296.0); // Never fused with the sum.
    return low + step;
}

static uint32_t bits_of(float value)
{
    uint32_t bits;
    memcpy(&bits, &value, 4);
    return bits;
}

static void save(const Case &c, const std::string &part, const void *bytes, size_t size)
{
    FILE *file = folder ? fopen((folder + ("/" + c.name) + "." + part).c_str(), "wb") : nullptr;
    if (file)
        fwrite(bytes, 1, size, file), fclose(file);
}

static uint32_t channel_value(const Case &c, unsigned level, const size_t at[3], int channel)
{
    static const uint32_t special[] = {0,          0x80000000, 1,          0x807fffff, 0x00800000, 0x7f7fffff, 0xff7fffff, 0x7f800000,
                                       0xff800000, 0x7fc01234, 0xff800001, 0x3f800000, 0xbf800000, 0x00c00000, 0x40490fdb, 0x3f7fffff};
    switch (c.texels) {
    case RAMP: return bits_of(channel < 3 ? at[channel] : level);
    case CORNERS: return bits_of(at[0] % 2 + at[1] % 2 * 2 == channel && at[2] % 2 == 0 && level == 0);
    case LEVELS: return bits_of(level % 4 == channel);
    case WIDE: return c.format.bits == 16 ? random_bits() & 0xfbff : (random_bits() & 0x8fffffff) + 0x38000000;
    case SPECIAL: return special[random_bits() % 16] >> (32 - c.format.bits);
    default: break;
    }
    if (c.format.kind != FLOAT)
        return random_bits();
    return c.format.bits == 16 ? (random_bits() & 0x8fff) + 0x3000 : bits_of(random_between(-4, 4));
}

static std::vector<char> make_texels(const Case &c, cudaExtent size, unsigned level)
{
    std::vector<char> bytes;
    size_t at[3];
    for (at[2] = 0; at[2] < size.depth; at[2]++)
        for (at[1] = 0; at[1] < size.height; at[1]++)
            for (at[0] = 0; at[0] < size.width; at[0]++)
                for (int channel = 0; channel < c.format.channels; channel++) {
                    uint32_t value = channel_value(c, level, at, channel);
                    bytes.insert(bytes.end(), (char *)&value, (char *)&value + c.format.bits / 8);
                }
    save(c, "texels" + std::to_string(level), bytes.data(), bytes.size());
    return bytes;
}

static float coordinate(const Case &c, size_t size)
{
    static const float edges[] = {0, -0.f, 1, -1, 0.5, 2, 1e-40f, -1e-40f, -1e-9f, 0.99999994f, 1e6, -1e6, 3e9, -3e9, 1e30, INFINITY, -INFINITY, NAN};
    double whole = c.desc.normalizedCoords ? 1 : size;
    if (c.fetch == CUBE || c.fetch == CUBE_LAYERED)
        return c.places == STEPS ? (int)(random_bits() % 9) / 4.f - 1 : random_between(-2, 2);
    if (c.places == EDGES)
        return edges[random_bits() % 18];
    if (c.places == STEPS)
        return ((int)(random_bits() % (3 * 512 * size)) / 512.0 - size) * whole / size;
    if (c.places == INSIDE)
        return random_between(0.5 * whole / size, whole - 0.5 * whole / size);
    return random_between(-1.5 * whole, 2.5 * whole);
}

static std::vector<Sample> make_samples(const Case &c)
{
    std::vector<Sample> samples(c.samples);
    for (Sample &s : samples) {
        s.x = coordinate(c, c.size.width);
        s.y = coordinate(c, c.size.height ? c.size.height : 1);
        s.z = coordinate(c, c.size.depth ? c.size.depth : 1);
        s.lod = random_between(-1, c.levels + 0.5);
        s.layer = (int)(random_bits() % 6) - 1;
        float reach = 1.f / (1 << random_bits() % 6);
        for (float *part : {&s.dx.x, &s.dx.y, &s.dx.z, &s.dy.x, &s.dy.y, &s.dy.z})
            *part = random_bits() % 4 ? random_between(-reach, reach) : 0;
    }
    save(c, "samples", samples.data(), samples.size() * sizeof(Sample));
    return samples;
}

static cudaError_t fill_array(const Case &c, cudaArray_t array, unsigned level)
{
    cudaMemcpy3DParms copy = {};
    if (cudaError_t error = cudaArrayGetInfo(nullptr, &copy.extent, nullptr, array))
        return error;
    copy.extent.height += !copy.extent.height;
    copy.extent.depth += !copy.extent.depth;
    std::vector<char> texels = make_texels(c, copy.extent, level);
    size_t row = copy.extent.width * c.format.bits / 8 * c.format.channels;
    copy.srcPtr = make_cudaPitchedPtr(texels.data(), row, copy.extent.width, copy.extent.height);
    copy.dstArray = array;
    copy.kind = cudaMemcpyHostToDevice;
    return cudaMemcpy3D(&copy);
}

#define TRY(call) do { if (cudaError_t error = (call)) return error; } while (0)

static cudaError_t make_resource(const Case &c, cudaResourceDesc *resource)
{
    int bits = c.format.bits, channels = c.format.channels;
    auto format = cudaCreateChannelDesc(bits, channels > 1 ? bits : 0, channels > 2 ? bits : 0, channels > 3 ? bits : 0, c.format.kind);
    unsigned flags = (c.fetch == ONE_LAYERED || c.fetch == TWO_LAYERED || c.fetch == CUBE_LAYERED ? cudaArrayLayered : 0) |
                     (c.fetch == CUBE || c.fetch == CUBE_LAYERED ? cudaArrayCubemap : 0) |
                     (c.fetch == GATHER ? cudaArrayTextureGather : 0);
    if (c.resource == ARRAY) {
        resource->resType = cudaResourceTypeArray;
        TRY(cudaMalloc3DArray(&resource->res.array.array, &format, c.size, flags));
        return fill_array(c, resource->res.array.array, 0);
    }
    if (c.resource == MIPMAP) {
        resource->resType = cudaResourceTypeMipmappedArray;
        TRY(cudaMallocMipmappedArray(&resource->res.mipmap.mipmap, &format, c.size, c.levels, flags));
        for (unsigned level = 0; level < c.levels; level++) {
            cudaArray_t array;
            TRY(cudaGetMipmappedArrayLevel(&array, resource->res.mipmap.mipmap, level));
            TRY(fill_array(c, array, level));
        }
        return cudaSuccess;
    }
    size_t row = c.size.width * bits / 8 * channels, rows = c.size.height + !c.size.height, pitch;
    void *memory;
    TRY(cudaMallocPitch(&memory, &pitch, row, rows));
    resource->resType = c.resource == LINEAR ? cudaResourceTypeLinear : cudaResourceTypePitch2D;
    if (c.resource == LINEAR)
        resource->res.linear = {memory, format, row};
    else
        resource->res.pitch2D = {memory, format, c.size.width, rows, pitch};
    return cudaMemcpy2D(memory, pitch, make_texels(c, {c.size.width, rows, 1}, 0).data(), row, row, rows, cudaMemcpyHostToDevice);
}

static cudaError_t fetch_results(Case c, std::vector<uint4> &results)
{
    enum { MOST = 1 << 16 };
    static Sample *samples;
    static uint4 *fetched;
    if (!samples) {
        TRY(cudaMalloc(&samples, MOST * sizeof *samples));
        TRY(cudaMalloc(&fetched, MOST * sizeof *fetched));
    }
    cudaResourceDesc resource = {};
    cudaTextureObject_t texture;
    c.desc.readMode = c.format.normalizes ? cudaReadModeNormalizedFloat : cudaReadModeElementType;
    TRY(make_resource(c, &resource));
    TRY(cudaCreateTextureObject(&texture, &resource, &c.desc, nullptr));
    TRY(cudaMemcpy(samples, make_samples(c).data(), c.samples * sizeof(Sample), cudaMemcpyHostToDevice));
    if (c.fetch == QUERY)
        query<<<c.samples / 64, 64>>>(texture, fetched);
    else
        fetch_all<<<c.samples / 64, 64>>>(texture, c.fetch, c.level, c.format.kind == FLOAT || c.format.normalizes, samples, fetched);
    TRY(cudaGetLastError());
    TRY(cudaMemcpy(results.data(), fetched, c.samples * sizeof(uint4), cudaMemcpyDeviceToHost));
    return cudaDestroyTextureObject(texture);
}

// Where the emulator does not follow a GPU to the last bit.
static bool is_approximate(const Case &c)
{
    bool filters = c.desc.filterMode == cudaFilterModeLinear;
    return c.level == GRADIENT || c.desc.sRGB || (filters && (c.fetch == CUBE || (c.fetch == THREE && c.levels > 1)));
}

static void print_means(const Case &c, const std::vector<uint4> &results)
{
    double sums[4] = {};
    for (uint4 result : results) {
        float values[4];
        memcpy(values, &result, sizeof values);
        for (int i = 0; i < 4; i++)
            sums[i] += values[i];
    }
    printf("%s", c.name.c_str());
    for (double sum : sums)
        printf(" %.*f", c.texels == RAMP ? 1 : 2, sum / results.size());
    printf("\n");
}

static void run(Case c, const std::string &suffix = "")
{
    c.name += suffix;
    seed = 1;
    for (char letter : c.name)
        seed = seed * 131 + letter;
    std::vector<uint4> results(c.samples);
    if (cudaError_t error = fetch_results(c, results)) {
        printf("%s %s\n", c.name.c_str(), cudaGetErrorName(error));
        cudaGetLastError();
        return;
    }
    save(c, "results", results.data(), results.size() * sizeof(uint4));
    if (is_approximate(c)) {
        print_means(c, results);
        return;
    }
    uint32_t digest = 2166136261;
    for (uint4 result : results)
        for (uint32_t word : {result.x, result.y, result.z, result.w})
            digest = (digest ^ word) * 16777619, digest ^= digest >> 15;
    printf("%s %08x\n", c.name.c_str(), digest);
}

static Case filtered(Case c)
{
    c.name += "-linear";
    c.desc.filterMode = cudaFilterModeLinear;
    return c;
}

static Case addressed(Case c, int mode, bool is_normalized)
{
    static const char *const modes[] = {"-wrap", "-clamp", "-mirror", "-border"};
    c.name += modes[mode] + std::string(is_normalized ? "-normalized" : "");
    c.desc.normalizedCoords = is_normalized;
    for (auto &each : c.desc.addressMode)
        each = (cudaTextureAddressMode)mode;
    return c;
}

static Case with(Case c, Texels texels, Places places, unsigned samples = 1024)
{
    c.texels = texels, c.places = places, c.samples = samples;
    return c;
}

static void run_both_filters(const Case &c, const std::string &suffix = "")
{
    run(c, suffix);
    run(filtered(c), suffix);
}

static void coordinates()
{
    for (int mode = 0; mode < 4; mode++) {
        for (bool is_normalized : {false, true}) {
            for (size_t width : {7, 16, 1000, 30001})
                run_both_filters(addressed(with({"ramp" + std::to_string(width), ONE, {width}}, RAMP, AROUND), mode, is_normalized));
            run_both_filters(addressed(with({"steps", TWO, {5, 8}}, RAMP, STEPS), mode, is_normalized));
            run_both_filters(addressed(with({"edges", TWO, {5, 8}}, RAMP, EDGES), mode, is_normalized));
            run_both_filters(addressed(with({"volume", THREE, {5, 3, 6}}, RAMP, AROUND), mode, is_normalized));
        }
    }
}

static void weights()
{
    run(filtered(with({"weights2", TWO, {2, 2}}, CORNERS, INSIDE, 16384)));
    run(filtered(with({"weights3", THREE, {2, 2, 2}}, CORNERS, INSIDE, 16384)));
    run(filtered(with({"weights3-deep", THREE, {2, 2, 3}}, CORNERS, INSIDE, 16384)));
    for (Format format : {F32, F16, UNORM8, SNORM8, UNORM16, SNORM16}) {
        for (Case c : {Case{"line", ONE, {2048}}, Case{"plane", TWO, {33, 31}}, Case{"cuboid", THREE, {9, 8, 7}}}) {
            c.format = format;
            c.name += std::string("-") + format.name;
            run(filtered(with(c, RANDOM, INSIDE, 4096)));
            run(with(c, SPECIAL, STEPS), "-special");
            if (format.kind != FLOAT || c.fetch == ONE)
                run(filtered(with(c, SPECIAL, STEPS)), "-special");
            if (format.kind == FLOAT)
                run(filtered(with(c, WIDE, INSIDE, 4096)), "-wide");
        }
    }
}

static void formats()
{
    std::vector<Format> formats = {F32, F16, UNORM8, SNORM8, UNORM16, SNORM16};
    for (int bits : {8, 16, 32})
        for (auto kind : {SIGNED, UNSIGNED})
            formats.push_back({kind == SIGNED ? "signed" : "unsigned", bits, 4, kind});
    for (Format format : formats) {
        for (int channels : {1, 2, 4}) {
            format.channels = channels;
            std::string name = "-" + std::string(format.name) + "-" + std::to_string(format.bits) + "x" + std::to_string(channels);
            run({"fetch" + name, FETCH, {999}, format, LINEAR});
            Case c = addressed({"colour" + name, TWO, {21, 13}, format}, cudaAddressModeBorder, false);
            const float colour[] = {0.3f, -0.7f, 1.9f, 0.123456f};
            memcpy(c.desc.borderColor, colour, sizeof colour);
            run(c);
            if (channels == 4)
                run(filtered(c));
        }
    }
    Case srgb = with({"srgb", TWO, {40, 40}, UNORM8}, RANDOM, INSIDE, 4096);
    srgb.desc.sRGB = 1;
    run(srgb);
}

static void shapes()
{
    for (int mode = 0; mode < 4; mode++) {
        run_both_filters(addressed({"pitched", TWO, {19, 11}, F32, PITCHED}, mode, true));
        run_both_filters(addressed({"layers1", ONE_LAYERED, {9, 0, 3}}, mode, true));
        run_both_filters(addressed({"layers2", TWO_LAYERED, {9, 5, 3}}, mode, true));
        run_both_filters(addressed({"row", TWO, {9}}, mode, false));
        run_both_filters(addressed(with({"first-row", ONE, {9, 4}}, RAMP, AROUND), mode, false));
        run_both_filters(addressed(with({"gather", GATHER, {9, 5}}, RAMP, AROUND), mode, true));
        run_both_filters(addressed(with({"offset", OFFSET, {9, 5}}, RAMP, AROUND), mode, true));
        run_both_filters(addressed(with({"whole", WHOLE, {9, 5}}, RAMP, AROUND), mode, false));
        run_both_filters(addressed(with({"cube", CUBE, {8, 8, 6}}, RAMP, AROUND), mode, true));
        run_both_filters(addressed(with({"fetch", FETCH, {99}, F32, LINEAR}, RAMP, AROUND), mode, false));
        run(addressed(with({"fetch-array", FETCH, {99}}, RAMP, AROUND), mode, false));
        run(addressed(with({"sampled-memory", ONE, {99}, F32, LINEAR}, RAMP, AROUND), mode, false));
    }
    run(with({"gather-steps", GATHER, {9, 5}}, RAMP, STEPS));
    run({"gather-bytes", GATHER, {9, 5}, {"", 8, 2, UNSIGNED}});
    run_both_filters(with({"cube-ties", CUBE, {8, 8, 6}}, RAMP, STEPS));
    run_both_filters(addressed(with({"cube-large", CUBE, {100, 100, 6}}, RAMP, AROUND, 4096), cudaAddressModeClamp, true));
    run_both_filters(addressed(with({"cubes", CUBE_LAYERED, {5, 5, 18}}, RAMP, AROUND), cudaAddressModeClamp, true));
    Case seamless = addressed(with({"seamless", CUBE, {4, 4, 6}}, RAMP, AROUND, 4096), cudaAddressModeClamp, true);
    seamless.desc.seamlessCubemap = 1;
    run_both_filters(seamless);
    run({"query1", QUERY, {9}});
    run({"query3", QUERY, {9, 5, 3}});
    run({"query-memory", QUERY, {9}, F32, LINEAR});
}

static void mipmaps()
{
    for (Case c : {Case{"mip1", ONE, {50}}, Case{"mip2", TWO, {32, 20}}, Case{"mip3", THREE, {16, 9, 20}},
                   Case{"mip-layers", TWO_LAYERED, {16, 16, 3}}, Case{"mip-cube", CUBE, {16, 16, 6}}}) {
        c = addressed(c, cudaAddressModeClamp, true);
        c.resource = MIPMAP, c.levels = 5, c.desc.maxMipmapLevelClamp = 4;
        for (Level level : {LOD, GRADIENT}) {
            if (level == GRADIENT && c.fetch == CUBE)
                continue;
            c.level = level;
            std::string how = level == LOD ? "-lod" : "-gradient";
            Case blended = c;
            blended.desc.mipmapFilterMode = cudaFilterModeLinear;
            run(with(c, RAMP, AROUND), how);
            run(with(blended, LEVELS, AROUND, 4096), how + "-blended");
            blended.desc.disableTrilinearOptimization = 1;
            run(with(blended, LEVELS, AROUND, 4096), how + "-exact");
            if (level == GRADIENT)
                continue;
            run(filtered(with(blended, CORNERS, INSIDE, 4096)), "-weights");
            run_both_filters(with(blended, RANDOM, INSIDE), "-random");
            blended.desc.mipmapLevelBias = 0.3f, blended.desc.minMipmapLevelClamp = 0.7f, blended.desc.maxMipmapLevelClamp = 2.6f;
            run(with(blended, LEVELS, AROUND), "-biased");
            blended.level = BASE;
            run(with(blended, LEVELS, AROUND), "-base");
            blended.desc.minMipmapLevelClamp = 0;
            run(with(blended, LEVELS, AROUND), "-base-unclamped");
        }
    }
    Case c = with({"mip-unnormalized", TWO, {32, 20}, F32, MIPMAP, LOD}, RAMP, AROUND);
    c.levels = 3, c.desc.maxMipmapLevelClamp = 9;
    run(c);
}

int main(int count, char **arguments)
{
    folder = count > 1 ? arguments[1] : nullptr;
    coordinates();
    weights();
    formats();
    mipmaps();
    shapes();
}
