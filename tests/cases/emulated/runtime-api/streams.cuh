__global__ void wait_for(volatile int *flag) { while (!*flag) {} }

static void streams()
{
    cudaStream_t s, blocking = new_stream(), apart = new_stream(cudaStreamNonBlocking);
    int n, *d = device_zeros(), *pinned;
    unsigned flags;
    load_kernels();
    OK(cudaMallocHost(&pinned, 8));
    SHOW(cudaStreamCreate(nullptr));
    SHOW(cudaStreamCreateWithFlags(&s, 8));
    SHOW(cudaStreamCreateWithPriority(&s, 1, -100));
    SHOW(cudaStreamGetPriority(s, &n)); VALUE(n);
    SHOW(cudaStreamGetFlags(s, &flags)); VALUE(flags);
    SHOW(cudaStreamCreateWithPriority(&s, 0, 100));
    OK(cudaStreamGetPriority(s, &n)); VALUE(n);
    SHOW(cudaStreamGetFlags(0, &flags)); VALUE(flags);
    SHOW(cudaStreamGetFlags(cudaStreamPerThread, &flags)); VALUE(flags);
    SHOW(cudaStreamGetFlags(s, nullptr));
    unsigned long long ids[2];
    OK(cudaStreamGetId(s, ids)); OK(cudaStreamGetId(apart, ids + 1)); VALUE(ids[0] != ids[1]);
    SHOW(cudaStreamDestroy(0));
    SHOW(cudaStreamDestroy(cudaStreamLegacy));
    SHOW(cudaStreamDestroy(cudaStreamPerThread));
    SHOW(cudaStreamAddCallback(s, nullptr, nullptr, 0));
    SHOW(cudaStreamAddCallback(s, [](cudaStream_t, cudaError_t, void *) {}, nullptr, 1));
    SHOW(cudaLaunchHostFunc(s, nullptr, nullptr));
    cudaStreamAttrValue value = {};
    value.syncPolicy = cudaSyncPolicyYield;
    SHOW(cudaStreamSetAttribute(s, cudaStreamAttributeSynchronizationPolicy, &value));
    SHOW(cudaStreamCopyAttributes(apart, s));
    SHOW(cudaStreamGetAttribute(apart, cudaStreamAttributeSynchronizationPolicy, &value)); VALUE(value.syncPolicy);
    SHOW(cudaStreamSetAttribute(s, cudaLaunchAttributeCooperative, &value));
    {
        puts("the legacy stream waits for a blocking one, and the next blocking one for it");
        Gate gate(blocking);
        SHOW(cudaStreamQuery(blocking));
        SHOW(cudaStreamQuery(0));
        SHOW(cudaStreamQuery(s));
        append_digit<<<1, 1, 0, blocking>>>(d, 2);
        append_digit<<<1, 1>>>(d, 3);
        append_digit<<<1, 1, 0, s>>>(d, 4);
        SHOW(cudaStreamQuery(s));
        gate.open();
        VALUE(read(d));
    }
    {
        puts("these calls do not wait");
        Gate gate(0);
        n = 5;
        pinned[0] = 0;
        SHOW(cudaMemset(d, 0, 4));
        SHOW(cudaMemcpyAsync(d, &n, 4, cudaMemcpyHostToDevice));
        n = 6;
        SHOW(cudaMemcpyAsync(pinned, d, 4, cudaMemcpyDeviceToHost)); VALUE(pinned[0]);
        gate.open();
        VALUE(pinned[0]);
    }
    set<<<1, 1, 0, s>>>(d, 8);
    SHOW(cudaMemcpyAsync(&n, d, 4, cudaMemcpyDeviceToHost, s)); VALUE(n);
    {
        puts("a destroyed stream finishes its work");
        Gate gate(s);
        set<<<1, 1, 0, s>>>(d, 9);
        SHOW(cudaStreamDestroy(s));
        gate.open();
        VALUE(read(d));
    }
    puts("a kernel waits for the host");
    pinned[0] = 0;
    wait_for<<<1, 1, 0, apart>>>(pinned);
    SHOW(cudaStreamQuery(apart));
    pinned[0] = 1;
    SHOW(cudaStreamSynchronize(apart));
    puts("a kernel waits for another stream");
    pinned[0] = 0;
    wait_for<<<1, 1, 0, apart>>>(pinned);
    set<<<1, 1, 0, blocking>>>(pinned, 1);
    SHOW(cudaDeviceSynchronize());

    static cudaStream_t given;
    OK(cudaStreamAddCallback(apart, [](cudaStream_t stream, cudaError_t, void *) {
        void *memory;
        given = stream;
        SHOW(cudaMalloc(&memory, 4));
        SHOW(cudaStreamQuery(stream));
    }, nullptr, 0));
    OK(cudaStreamSynchronize(apart)); VALUE(given == apart);

    int *sums = device_zeros(8);
    std::vector<std::thread> threads;
    for (int t = 0; t < 8; t++)
        threads.emplace_back([=] {
            for (int i = 0; i < 50; i++) {
                int *scratch;
                OK(cudaMallocAsync(&scratch, 64, cudaStreamPerThread));
                add<<<1, 1, 0, cudaStreamPerThread>>>(sums + t, t);
                OK(cudaFreeAsync(scratch, cudaStreamPerThread));
            }
            OK(cudaStreamSynchronize(cudaStreamPerThread));
        });
    for (auto &thread : threads)
        thread.join();
    VALUE(read(sums + 7));
}

static void events()
{
    cudaEvent_t e, start = new_event(), stop = new_event(), untimed = new_event(cudaEventDisableTiming);
    cudaStream_t a = new_stream(1), b = new_stream(1);
    int *d = device_zeros();
    float ms;
    load_kernels();
    SHOW(cudaEventCreate(nullptr));
    SHOW(cudaEventCreateWithFlags(&e, 0x100));
    SHOW(cudaEventCreateWithFlags(&e, cudaEventInterprocess));
    SHOW(cudaEventQuery(start));
    SHOW(cudaEventSynchronize(start));
    SHOW(cudaStreamWaitEvent(a, start));
    SHOW(cudaStreamWaitEvent(a, start, 8));
    SHOW(cudaEventRecordWithFlags(start, a, 8));
    SHOW(cudaEventRecordWithFlags(start, a, cudaEventRecordExternal));
    SHOW(cudaEventElapsedTime(&ms, start, stop));
    SHOW(cudaEventRecord(nullptr));
    SHOW(cudaEventQuery(nullptr));
    SHOW(cudaEventDestroy(nullptr));
    SHOW(cudaStreamWaitEvent(a, nullptr));
    OK(cudaEventRecord(start, a));
    Gate gate(a);
    append_digit<<<1, 1, 0, a>>>(d, 1);
    OK(cudaEventRecord(stop, a));
    OK(cudaEventRecord(untimed, a));
    OK(cudaStreamWaitEvent(b, untimed));
    OK(cudaEventRecord(untimed, 0));
    append_digit<<<1, 1, 0, b>>>(d, 2);
    SHOW(cudaEventQuery(stop));
    SHOW(cudaStreamQuery(b));
    SHOW(cudaEventElapsedTime(&ms, start, stop));
    gate.open();
    VALUE(read(d));
    SHOW(cudaEventElapsedTime(&ms, start, stop)); VALUE(ms > 0);
    SHOW(cudaEventElapsedTime(&ms, stop, start)); VALUE(ms < 0);
    SHOW(cudaEventElapsedTime(&ms, start, untimed));
    SHOW(cudaEventElapsedTime(nullptr, start, stop));
    SHOW(cudaEventDestroy(stop));
}
