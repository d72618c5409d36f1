static void describe(const char *name, const void *pointer)
{
    cudaPointerAttributes a;
    OK(cudaPointerGetAttributes(&a, pointer));
    auto which = [&](void *other) { return !other ? "none" : other == pointer ? "same" : "other"; };
    printf("%s: type %d, device %d, device pointer %s, host pointer %s\n", name, a.type, a.device, which(a.devicePointer),
           which(a.hostPointer));
}

static void allocations()
{
    char *d, *h, *m, *p = (char *)1, local[8];
    size_t pitch;
    unsigned flags;
    SHOW(cudaMalloc(&p, 0)); VALUE(p);
    SHOW(cudaMalloc((void **)nullptr, 4));
    p = (char *)1;
    SHOW(cudaMalloc(&p, 1ull << 46)); VALUE(p);
    SHOW(cudaMalloc(&p, ~0ull));
    SHOW(cudaMalloc(&d, 1000)); VALUE((size_t)d % 256);
    p = (char *)1;
    SHOW(cudaMallocHost(&p, 0)); VALUE(p);
    SHOW(cudaMallocHost(&h, 1000));
    p = (char *)1;
    SHOW(cudaMallocManaged(&p, 0)); VALUE(p);
    SHOW(cudaMallocManaged(&p, 4, 0));
    SHOW(cudaMallocManaged(&p, 4, cudaMemAttachSingle));
    SHOW(cudaMallocManaged(&m, 1 << 16));
    describe("device", d + 5); describe("pinned", h + 5); describe("managed", m + 5); describe("stack", local);
    describe("null", nullptr);
    SHOW(cudaPointerGetAttributes(nullptr, d));
    SHOW(cudaHostGetDevicePointer(&p, h + 3, 0)); VALUE(p == h + 3);
    SHOW(cudaHostGetDevicePointer(&p, h, 1));
    SHOW(cudaHostGetDevicePointer(&p, local, 0));
    SHOW(cudaHostGetDevicePointer(&p, d, 0));
    SHOW(cudaHostGetFlags(&flags, h)); VALUE(flags);
    SHOW(cudaHostGetFlags(&flags, local));
    SHOW(cudaHostAlloc(&p, 4, 0x100));
    SHOW(cudaHostAlloc(&p, 4, cudaHostAllocPortable | cudaHostAllocWriteCombined));
    OK(cudaHostGetFlags(&flags, p)); VALUE(flags);
    for (size_t width : {0, 1, 512, 513}) {
        pitch = 1;
        SHOW(cudaMallocPitch(&p, &pitch, width, 3)); VALUE(pitch);
    }
    SHOW(cudaMallocPitch(&p, nullptr, 4, 3));
    SHOW(cudaMallocPitch(&p, &pitch, 1 << 30, 1ull << 40));
    cudaPitchedPtr box;
    SHOW(cudaMalloc3D(&box, make_cudaExtent(100, 3, 2))); VALUE(box.pitch); VALUE(box.xsize); VALUE(box.ysize);

    char *own = (char *)aligned_alloc(4096, 16384);
    SHOW(cudaHostRegister(own, 0, 0));
    SHOW(cudaHostRegister(nullptr, 4, 0));
    SHOW(cudaHostRegister(own, 8192, 0x100));
    SHOW(cudaHostRegister(own, 8192, cudaHostRegisterMapped));
    SHOW(cudaHostRegister(own, 8192, 0));
    SHOW(cudaHostRegister(own + 4096, 8192, 0));
    SHOW(cudaHostRegister(h, 1000, 0));
    SHOW(cudaHostRegister(d, 1000, 0));
    describe("registered", own + 8);
    SHOW(cudaHostGetDevicePointer(&p, own + 8, 0));
    set<<<1, 1>>>((int *)p, 77);
    SHOW(cudaDeviceSynchronize()); VALUE(own[8]);
    SHOW(cudaFreeHost(own));
    SHOW(cudaHostUnregister(own + 8));
    SHOW(cudaHostUnregister(own));
    SHOW(cudaHostUnregister(own));
    SHOW(cudaHostUnregister(h));

    SHOW(cudaFree(nullptr));
    SHOW(cudaFreeHost(nullptr));
    SHOW(cudaFree(d + 4));
    SHOW(cudaFree(local));
    SHOW(cudaFree(h));
    SHOW(cudaFreeHost(d));
    SHOW(cudaFreeHost(m));
    SHOW(cudaFreeHost(local));
    SHOW(cudaFree(d));
    SHOW(cudaFree(d));
    SHOW(cudaFreeHost(h));
    SHOW(cudaFreeHost(h));
}

#if CUDART_VERSION >= 13000
static cudaMemLocation place(int id) { return {id < 0 ? cudaMemLocationTypeHost : cudaMemLocationTypeDevice, id < 0 ? 0 : id}; }
#define prefetch_in(stream, pointer, size, id) cudaMemPrefetchAsync(pointer, size, place(id), 0, stream)
#else
#define place(id) id
#define prefetch_in(stream, pointer, size, id) cudaMemPrefetchAsync(pointer, size, id, stream)
#endif
#define prefetch(...) prefetch_in(0, __VA_ARGS__)

static void managed()
{
    char *m, *d = device_zeros<char>(64);
    int n[2];
    const size_t size = 1 << 22, half = size / 2;
    OK(cudaMallocManaged(&m, size));
    for (int round = 0; round < 2; round++) {
        for (int attribute = 1; attribute <= 4; attribute++)
            for (size_t length : {half, size}) {
                OK(cudaMemRangeGetAttribute(n, 4, (cudaMemRangeAttribute)attribute, m, length));
                printf("attribute %d of %zu bytes = %d\n", attribute, length, n[0]);
            }
        SHOW(cudaMemAdvise(m, half, cudaMemAdviseSetReadMostly, place(0)));
        SHOW(cudaMemAdvise(m, size, cudaMemAdviseSetPreferredLocation, place(-1)));
        SHOW(cudaMemAdvise(m, half, cudaMemAdviseSetAccessedBy, place(0)));
        SHOW(prefetch(m, half, 0));
        OK(cudaDeviceSynchronize());
    }
    SHOW(cudaMemAdvise(m, size, cudaMemAdviseUnsetReadMostly, place(0)));
    OK(cudaMemRangeGetAttribute(n, 4, cudaMemRangeAttributeReadMostly, m, half)); VALUE(n[0]);
    SHOW(cudaMemRangeGetAttribute(n, 8, cudaMemRangeAttributeReadMostly, m, half));
    SHOW(cudaMemRangeGetAttribute(n, 4, cudaMemRangeAttributeReadMostly, d, 4));
    SHOW(cudaMemAdvise(m, size, (cudaMemoryAdvise)99, place(0)));
    SHOW(cudaMemAdvise(m, size, cudaMemAdviseSetPreferredLocation, place(99)));
    SHOW(cudaMemAdvise(d, 64, cudaMemAdviseSetReadMostly, place(0)));
    SHOW(cudaMemAdvise(m, 0, cudaMemAdviseSetReadMostly, place(0)));
    SHOW(prefetch(m, size, -1));
    SHOW(prefetch(m, size, 99));
    SHOW(prefetch(m, 0, 0));
    SHOW(prefetch(m, 2 * size, 0));
    SHOW(prefetch(d, 64, 0));
    cudaStream_t stream = new_stream();
    SHOW(cudaStreamAttachMemAsync(stream, m));
    SHOW(cudaStreamAttachMemAsync(0, m));
    SHOW(cudaStreamAttachMemAsync(0, m, 0, cudaMemAttachHost));
    SHOW(cudaStreamAttachMemAsync(stream, m, 8));
    SHOW(cudaStreamAttachMemAsync(stream, d));
}

__device__ int table[4] = {1, 2, 3, 4};
__constant__ int constants[4];
__managed__ int shared_count = 5;
__global__ void use_symbols() { shared_count += table[1] + constants[2]; }

static void copies()
{
    int h[64], back[64] = {}, *d = device_zeros(64), *e = device_zeros(64), *pinned;
    for (int i = 0; i < 64; i++)
        h[i] = i;
    OK(cudaMallocHost(&pinned, 256));
    SHOW(cudaMemcpy(d, h, 256, cudaMemcpyHostToDevice));
    SHOW(cudaMemcpy(e, d, 256, cudaMemcpyDefault)); VALUE(read(e + 63));
    SHOW(cudaMemcpy(d, h, 256, (cudaMemcpyKind)9));
    SHOW(cudaMemcpy(nullptr, nullptr, 0, cudaMemcpyHostToDevice));
    SHOW(cudaMemcpy(nullptr, h, 4, cudaMemcpyHostToDevice));
    SHOW(cudaMemcpy(d, nullptr, 4, cudaMemcpyHostToDevice));
    SHOW(cudaMemcpy(nullptr, d, 4, cudaMemcpyDeviceToHost));
    SHOW(cudaMemcpy(d + 1, h, 256, cudaMemcpyHostToDevice));
    SHOW(cudaMemcpy(back, d + 1, 256, cudaMemcpyDeviceToHost));
    SHOW(cudaMemcpy(pinned + 1, d, 256, cudaMemcpyDeviceToHost));
    SHOW(cudaMemcpy(back, h, 256, cudaMemcpyHostToDevice));
    SHOW(cudaMemcpy(back, h, 256, cudaMemcpyDeviceToHost));
    SHOW(cudaMemcpy(back, h, 256, cudaMemcpyDeviceToDevice));
    SHOW(cudaMemcpy(back, h, 256, cudaMemcpyHostToHost));
    SHOW(cudaMemcpy(back, d, 256, cudaMemcpyHostToDevice));
    SHOW(cudaMemcpy(d, h, 256, cudaMemcpyDeviceToHost));
    SHOW(cudaMemcpy(d, h, 256, cudaMemcpyDeviceToDevice));
    SHOW(cudaMemcpy(back, d, 256, cudaMemcpyDeviceToDevice));
    SHOW(cudaMemcpy(e, d, 256, cudaMemcpyHostToDevice));
    SHOW(cudaMemcpy(e, d, 256, cudaMemcpyDeviceToHost));
    SHOW(cudaMemcpy(e, d, 256, cudaMemcpyHostToHost));
    SHOW(cudaMemcpy(back, d, 256, cudaMemcpyHostToHost));
    SHOW(cudaMemcpy(d, h, 256, cudaMemcpyHostToHost));
    SHOW(cudaMemcpy2D(back, 0, d, 0, 8, 1, cudaMemcpyDeviceToHost));
    SHOW(cudaMemcpy(pinned, d, 256, cudaMemcpyHostToDevice));
    SHOW(cudaMemcpy(pinned, d, 256, cudaMemcpyDeviceToDevice));
    SHOW(cudaMemcpy(d, pinned, 256, cudaMemcpyDeviceToHost));
    SHOW(cudaMemcpyAsync(back, d, 256, cudaMemcpyHostToDevice));
    SHOW(cudaMemcpyAsync(d, h, 256, cudaMemcpyDeviceToHost));
    SHOW(cudaMemcpyPeer(e, 0, d, 0, 256));
    SHOW(cudaMemcpyPeer(e, 99, d, 0, 256));

    SHOW(cudaMemset(e, 0x1ff, 256)); VALUE(read(e));
    SHOW(cudaMemset(e + 1, 0, 256));
    SHOW(cudaMemset(nullptr, 0, 0));
    SHOW(cudaMemset(nullptr, 0, 4));
    SHOW(cudaMemset(back, 0, 4));
    SHOW(cudaMemset(pinned, 1, 4)); VALUE(pinned[0]);
    SHOW(cudaMemset2D(e, 16, 0, 4, 16)); VALUE(read(e + 60)); VALUE(read(e + 61));
    SHOW(cudaMemset2D(e, 16, 0, 20, 2));
    SHOW(cudaMemset2D(e, 16, 0, 20, 1));
    SHOW(cudaMemset2D(e, 16, 0, 4, 17));
    SHOW(cudaMemset3D(make_cudaPitchedPtr(e, 16, 16, 4), 2, make_cudaExtent(4, 2, 3)));
    VALUE(read(e + 36)); VALUE(read(e + 40));
    SHOW(cudaMemset3D(make_cudaPitchedPtr(e, 16, 16, 4), 2, make_cudaExtent(4, 5, 2)));

    OK(cudaMemcpy(d, h, 256, cudaMemcpyHostToDevice));
    SHOW(cudaMemcpy2D(back, 8, d, 32, 8, 8, cudaMemcpyDeviceToHost)); VALUE(back[15]);
    SHOW(cudaMemcpy2D(back, 4, d, 32, 8, 8, cudaMemcpyDeviceToHost));
    SHOW(cudaMemcpy2D(back, 8, d, 4, 8, 8, cudaMemcpyDeviceToHost));
    SHOW(cudaMemcpy2D(back, 4, d, 4, 8, 1, cudaMemcpyDeviceToHost));
    SHOW(cudaMemcpy2D(back, 8, d, 32, 8, 9, cudaMemcpyDeviceToHost));
    SHOW(cudaMemcpy2D(back, 8, d, 32, 0, 8, cudaMemcpyDeviceToHost));
    SHOW(cudaMemcpy2D(back, 8, d, 32, 8, 8, (cudaMemcpyKind)9));
    SHOW(cudaMemcpy2D(back, 8, d, 32, 8, 8, cudaMemcpyHostToDevice));
    cudaMemcpy3DParms box = {};
    SHOW(cudaMemcpy3D(&box));
    SHOW(cudaMemcpy3D(nullptr));
    box.srcPtr = make_cudaPitchedPtr(d, 16, 16, 4);
    box.srcPos = make_cudaPos(4, 1, 2);
    box.dstPtr = make_cudaPitchedPtr(back, 8, 8, 2);
    box.extent = make_cudaExtent(8, 2, 2);
    box.kind = cudaMemcpyDeviceToHost;
    SHOW(cudaMemcpy3D(&box)); VALUE(back[0]); VALUE(back[7]);
    box.extent = make_cudaExtent(12, 2, 2);
    SHOW(cudaMemcpy3D(&box));
    box.extent = make_cudaExtent(8, 3, 2);
    SHOW(cudaMemcpy3D(&box));
    box.extent = make_cudaExtent(8, 2, 3);
    SHOW(cudaMemcpy3D(&box));

    cudaArray_t array;
    cudaChannelFormatDesc format = cudaCreateChannelDesc<int>();
    OK(cudaMallocArray(&array, &format, 8, 8));
    SHOW(cudaMemcpy2DToArray(array, 0, 0, h, 32, 32, 8, cudaMemcpyHostToDevice));
    SHOW(cudaMemcpy2DFromArray(back, 8, array, 4, 2, 8, 2, cudaMemcpyDeviceToHost)); VALUE(back[3]);
    SHOW(cudaMemcpy2DToArray(array, 4, 0, h, 32, 32, 8, cudaMemcpyHostToDevice));
    SHOW(cudaMemcpy2DToArray(array, 0, 1, h, 32, 32, 8, cudaMemcpyHostToDevice));
    SHOW(cudaMemcpy2DToArray(array, 0, 0, h, 16, 32, 8, cudaMemcpyHostToDevice));
    SHOW(cudaMemcpy2DToArray(array, 0, 0, h, 32, 32, 8, cudaMemcpyDeviceToHost));
    SHOW(cudaMemcpyFromArray(back, array, 8, 1, 100, cudaMemcpyDeviceToHost)); VALUE(back[24]);
    SHOW(cudaMemcpyToArray(array, 8, 7, h, 100, cudaMemcpyHostToDevice));
    box.srcArray = array;
    SHOW(cudaMemcpy3D(&box));
    box.srcPtr = {};
    box.srcPos = make_cudaPos(3, 1, 0);
    box.extent = make_cudaExtent(2, 2, 1);
    SHOW(cudaMemcpy3D(&box)); VALUE(back[3]);

    void *address;
    size_t size;
    SHOW(cudaMemcpyToSymbol(constants, h + 10, 8, 4));
    SHOW(cudaMemcpyToSymbol(constants, h, 16, 4));
    SHOW(cudaMemcpyToSymbol(constants, h, 0, 400));
    SHOW(cudaMemcpyToSymbol(constants, h, 4, 0, cudaMemcpyDeviceToHost));
    SHOW(cudaMemcpyToSymbol(table, d + 20, 8, 0, cudaMemcpyDeviceToDevice));
    SHOW(cudaMemcpyToSymbol(h, h, 4));
    SHOW(cudaMemcpyToSymbol("table", h, 4));
    SHOW(cudaMemcpyToSymbol(table[1], h, 4));
    SHOW(cudaMemcpyFromSymbol(back, table, 16)); VALUE(back[1]); VALUE(back[3]);
    SHOW(cudaMemcpyFromSymbol(back, table, 4, 0, cudaMemcpyHostToDevice));
    SHOW(cudaGetSymbolSize(&size, table)); VALUE(size);
    SHOW(cudaGetSymbolSize(&size, h));
    SHOW(cudaGetSymbolAddress(&address, table)); VALUE(read((int *)address + 2));
    describe("symbol", address);
    SHOW(cudaFree(address));
    SHOW(cudaGetSymbolAddress(&address, constants)); VALUE(read((int *)address + 2));
    use_symbols<<<1, 1>>>();
    OK(cudaDeviceSynchronize()); VALUE(shared_count);
    SHOW(cudaMemcpyFromSymbol(back, shared_count, 4)); VALUE(back[0]);
    describe("managed symbol", &shared_count);
    SHOW(cudaMemcpy(table, h, 4, cudaMemcpyHostToDevice));
}

static void pools()
{
    cudaStream_t stream = new_stream();
    cudaMemPool_t first, current, own;
    unsigned long long bytes;
    int *a, *b = (int *)1, on;
    SHOW(cudaDeviceGetDefaultMemPool(&first, 0));
    SHOW(cudaDeviceGetDefaultMemPool(&current, 99));
    SHOW(cudaMallocAsync(&b, 0, stream)); VALUE(b);
    SHOW(cudaMallocAsync(&b, 1ull << 46, stream));
    SHOW(cudaMallocAsync(&a, 4096, stream));
    describe("pooled", a);
    SHOW(cudaMemPoolGetAttribute(first, cudaMemPoolAttrUsedMemCurrent, &bytes)); VALUE(bytes);
    OK(cudaMemPoolGetAttribute(first, cudaMemPoolAttrReservedMemCurrent, &bytes)); VALUE(bytes >= 4096);
    OK(cudaMemPoolGetAttribute(first, cudaMemPoolReuseAllowOpportunistic, &on)); VALUE(on);
    SHOW(cudaFreeAsync(a + 1, stream));
    SHOW(cudaFreeAsync(a, stream));
    SHOW(cudaFreeAsync(nullptr, stream));
    SHOW(cudaFreeAsync(&on, stream));
    SHOW(cudaFreeAsync(device_zeros(), stream));
    OK(cudaStreamSynchronize(stream));
    OK(cudaMemPoolGetAttribute(first, cudaMemPoolAttrUsedMemCurrent, &bytes)); VALUE(bytes);
    OK(cudaMemPoolGetAttribute(first, cudaMemPoolAttrUsedMemHigh, &bytes)); VALUE(bytes);
    SHOW(cudaMemPoolSetAttribute(first, cudaMemPoolAttrUsedMemHigh, &bytes));
    SHOW(cudaMemPoolSetAttribute(first, cudaMemPoolAttrUsedMemCurrent, &bytes));
    SHOW(cudaMemPoolSetAttribute(first, cudaMemPoolAttrReleaseThreshold, &bytes));
    SHOW(cudaMemPoolTrimTo(first, 0));
    SHOW(cudaMemPoolDestroy(first));
    cudaMemPoolProps properties = {};
    SHOW(cudaMemPoolCreate(&own, &properties));
    properties.allocType = cudaMemAllocationTypePinned;
    properties.location = {cudaMemLocationTypeDevice, 0};
    SHOW(cudaMemPoolCreate(&own, &properties));
    cudaMemAccessFlags access;
    SHOW(cudaMemPoolGetAccess(&access, own, &properties.location)); VALUE(access);
    SHOW(cudaDeviceSetMemPool(0, own));
    OK(cudaDeviceGetMemPool(&current, 0)); VALUE(current == own);
    SHOW(cudaMallocFromPoolAsync(&a, 8, own, stream));
    SHOW(cudaMemPoolDestroy(own));
    OK(cudaDeviceGetMemPool(&current, 0)); VALUE(current == first);
    set<<<1, 1, 0, stream>>>(a, 4);
    VALUE(read(a));
    SHOW(cudaFree(a));
}
