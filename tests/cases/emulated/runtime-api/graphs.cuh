#if CUDART_VERSION >= 13000
#define NO_EDGE_DATA nullptr,
#else
#define NO_EDGE_DATA
#endif

static cudaGraph_t new_graph()
{
    cudaGraph_t graph;
    OK(cudaGraphCreate(&graph, 0));
    return graph;
}

static void outline(cudaGraph_t graph)
{
    cudaGraphNode_t nodes[32], from[32], to[32];
    size_t count = 32, edges = 32, roots;
    if (!graph)
        return;
    OK(cudaGraphGetNodes(graph, nodes, &count));
    OK(cudaGraphGetRootNodes(graph, nullptr, &roots));
    OK(cudaGraphGetEdges(graph, from, to, NO_EDGE_DATA & edges));
    printf("%zu roots, %zu edges:", roots, edges);
    for (size_t i = 0; i < count; i++) {
        cudaGraphNodeType type;
        size_t before, after;
        OK(cudaGraphNodeGetType(nodes[i], &type));
        OK(cudaGraphNodeGetDependencies(nodes[i], nullptr, NO_EDGE_DATA & before));
        OK(cudaGraphNodeGetDependentNodes(nodes[i], nullptr, NO_EDGE_DATA & after));
        printf(" %zu>[%d]>%zu", before, type, after);
    }
    printf("\n");
}

static void run_once(cudaGraph_t graph)
{
    cudaGraphExec_t exec;
    OK(cudaGraphInstantiate(&exec, graph));
    OK(cudaGraphLaunch(exec, 0));
    OK(cudaGraphExecDestroy(exec));
    OK(cudaDeviceSynchronize());
}

template <class Work> static cudaGraph_t captured(cudaStream_t stream, Work work)
{
    cudaGraph_t graph;
    OK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    work();
    OK(cudaStreamEndCapture(stream, &graph));
    return graph;
}

static void graphs()
{
    int *d = device_zeros(4), digit = 1, result = 0;
    cudaGraph_t graph = new_graph(), other = new_graph(), clone;
    cudaGraphNode_t clear, first, second, copy, host, node, foreign;
    cudaGraphExec_t exec;
    SHOW(cudaGraphCreate(&clone, 1));
    cudaMemsetParams fill = {d, 0, 7, 3, 2, 1};
    SHOW(cudaGraphAddMemsetNode(&clear, graph, nullptr, 0, &fill));
    fill.elementSize = 4;
    SHOW(cudaGraphAddMemsetNode(&clear, graph, nullptr, 0, &fill));
    void *arguments[] = {&d, &digit};
    cudaKernelNodeParams kernel = {(void *)append_digit, 1, 2000, 0, arguments}, got;
    SHOW(cudaGraphAddKernelNode(&second, graph, nullptr, 0, &kernel));
    kernel.blockDim = 1;
    digit = 2;
    SHOW(cudaGraphAddKernelNode(&second, graph, nullptr, 0, &kernel));
    digit = 1;
    SHOW(cudaGraphAddKernelNode(&first, graph, &clear, 1, &kernel));
    SHOW(cudaGraphAddDependencies(graph, &first, &second, NO_EDGE_DATA 1));
    SHOW(cudaGraphAddDependencies(graph, &first, &second, NO_EDGE_DATA 1));
    SHOW(cudaGraphAddDependencies(graph, &first, &first, NO_EDGE_DATA 1));
    SHOW(cudaGraphRemoveDependencies(graph, &clear, &second, NO_EDGE_DATA 1));
    SHOW(cudaGraphAddMemcpyNode1D(&copy, graph, &second, 1, &result, d, 4, cudaMemcpyDeviceToHost));
    SHOW(cudaGraphAddMemcpyNode1D(&node, graph, &second, 1, &result, d, 400, cudaMemcpyDeviceToHost));
    cudaHostNodeParams call = {[](void *result) { *(int *)result *= -1; }, &result};
    SHOW(cudaGraphAddHostNode(&host, graph, &copy, 1, &call));
    OK(cudaGraphAddEmptyNode(&foreign, other, nullptr, 0));
    SHOW(cudaGraphAddEmptyNode(&node, graph, &foreign, 1));
    SHOW(cudaGraphAddEmptyNode(&node, graph, nullptr, 1));
    cudaGraphNode_t twice[] = {host, host};
    SHOW(cudaGraphAddEmptyNode(&node, graph, twice, 2));
    outline(graph);
    SHOW(cudaGraphDebugDotPrint(graph, "/dev/null", 0));
    SHOW(cudaGraphDebugDotPrint(graph, "missing/graph.dot", 0));
    SHOW(cudaGraphKernelNodeGetParams(second, &got)); VALUE(got.func == (void *)append_digit); VALUE(*(int *)got.kernelParams[1]);
    SHOW(cudaGraphKernelNodeGetParams(copy, &got));
    cudaMemcpy3DParms box;
    SHOW(cudaGraphMemcpyNodeGetParams(copy, &box)); VALUE(box.extent.width); VALUE(box.extent.depth); VALUE(box.kind);
    SHOW(cudaGraphMemsetNodeGetParams(clear, &fill)); VALUE(fill.value);
    SHOW(cudaGraphInstantiate(&exec, graph, 0x1000));
    SHOW(cudaGraphInstantiate(&exec, graph));
    SHOW(cudaGraphUpload(exec, 0));
    auto run = [&] { OK(cudaGraphLaunch(exec, 0)); OK(cudaDeviceSynchronize()); return result; };
    VALUE(run()); VALUE(read(d + 1)); VALUE(read(d + 2));
    digit = 5;
    SHOW(cudaGraphKernelNodeSetParams(first, &kernel)); VALUE(run());
    SHOW(cudaGraphExecKernelNodeSetParams(exec, second, &kernel)); VALUE(run());
    SHOW(cudaGraphExecKernelNodeSetParams(exec, copy, &kernel));
    SHOW(cudaGraphExecKernelNodeSetParams(exec, foreign, &kernel));
    SHOW(cudaGraphNodeSetEnabled(exec, first, 0)); VALUE(run());
    SHOW(cudaGraphNodeSetEnabled(exec, host, 0));
    cudaGraphExecUpdateResultInfo info;
    SHOW(cudaGraphExecUpdate(exec, graph, &info)); VALUE(info.result); VALUE(run());
    OK(cudaGraphNodeSetEnabled(exec, first, 1)); VALUE(run());
    SHOW(cudaGraphExecUpdate(exec, other, &info)); VALUE(info.result);
    SHOW(cudaGraphClone(&clone, graph));
    SHOW(cudaGraphNodeFindInClone(&node, host, clone));
    SHOW(cudaGraphDestroyNode(node));
    SHOW(cudaGraphNodeFindInClone(&node, foreign, clone));
    outline(clone);
    SHOW(cudaGraphAddChildGraphNode(&node, other, &foreign, 1, clone));
    OK(cudaGraphDestroy(clone));
    SHOW(cudaGraphChildGraphNodeGetGraph(node, &clone));
    outline(clone);
    run_once(other); VALUE(result);
    SHOW(cudaGraphAddDependencies(graph, &host, &clear, NO_EDGE_DATA 1));
    cudaGraphExec_t cyclic;
    SHOW(cudaGraphInstantiate(&cyclic, graph));
    SHOW(cudaGraphDestroy(graph)); VALUE(run());
    SHOW(cudaGraphExecDestroy(exec));
    SHOW(cudaGraphDestroy(nullptr));
    SHOW(cudaGraphLaunch(nullptr, 0));
    SHOW(cudaGraphExecDestroy(nullptr));

    cudaStream_t s = new_stream(1), t = new_stream(1);
    OK(cudaGraphInstantiate(&exec, captured(s, [&] { set<<<1, 1, 0, s>>>(d, 1); })));
    SHOW(cudaGraphExecUpdate(exec, captured(s, [&] { add<<<1, 2, 0, s>>>(d, 3); }), &info)); VALUE(info.result);
    SHOW(cudaGraphExecUpdate(exec, captured(s, [&] { cudaMemsetAsync(d, 0, 4, s); }), &info)); VALUE(info.result);
    {
        puts("a launch keeps its parameters, and launches of one graph follow each other");
        OK(cudaMemset(d, 0, 4));
        OK(cudaDeviceSynchronize());
        Gate gate(s);
        OK(cudaGraphLaunch(exec, s));
        OK(cudaGraphExecUpdate(exec, captured(t, [&] { append_digit<<<1, 1, 0, t>>>(d, 4); }), &info));
        OK(cudaGraphLaunch(exec, t));
        SHOW(cudaStreamQuery(t));
        gate.open();
        VALUE(read(d));
    }
    {
        puts("event nodes");
        cudaEvent_t in = new_event(), out = new_event();
        graph = new_graph();
        SHOW(cudaGraphAddEventWaitNode(&first, graph, nullptr, 0, in));
        SHOW(cudaGraphAddEventRecordNode(&second, graph, &first, 1, out));
        OK(cudaGraphInstantiate(&exec, graph));
        Gate gate(s);
        OK(cudaEventRecord(in, s));
        OK(cudaGraphLaunch(exec, t));
        SHOW(cudaEventQuery(out));
        gate.open();
        SHOW(cudaEventQuery(out));
    }
    static std::atomic<int> destroyed;
    cudaUserObject_t object;
    SHOW(cudaUserObjectCreate(&object, nullptr, [](void *) { destroyed++; }, 1, 0));
    SHOW(cudaUserObjectCreate(&object, nullptr, [](void *) { destroyed++; }, 1, cudaUserObjectNoDestructorSync));
    graph = new_graph();
    SHOW(cudaGraphRetainUserObject(graph, object, 1, cudaGraphUserObjectMove));
    OK(cudaGraphInstantiate(&exec, graph));
    OK(cudaGraphDestroy(graph)); VALUE(destroyed);
    OK(cudaGraphExecDestroy(exec));
    for (int i = 0; i < 2000 && !destroyed; i++)
        std::this_thread::sleep_for(std::chrono::milliseconds(1));
    VALUE(destroyed);
}

static void capture()
{
    cudaStream_t a = new_stream(), b = new_stream(), apart = new_stream(1);
    cudaEvent_t fork = new_event(), join = new_event(), outside = new_event();
    cudaGraph_t graph;
    cudaStreamCaptureStatus status;
    int *d = device_zeros(4), *pinned, n = 3;
    void *memory, *unified;
    size_t size;
    cudaStream_t created;
    OK(cudaMallocManaged(&unified, 4));
    load_kernels();
    OK(cudaMallocHost(&pinned, 4));
    OK(cudaEventRecord(outside, apart));
    SHOW(cudaStreamBeginCapture(0, cudaStreamCaptureModeGlobal));
    SHOW(cudaStreamBeginCapture(a, (cudaStreamCaptureMode)9));
    SHOW(cudaStreamEndCapture(a, &graph));
    graph = captured(a, [&] {
        SHOW(cudaMemcpyAsync(d, &n, 4, cudaMemcpyHostToDevice, a));
        SHOW(cudaEventRecord(fork, a));
        SHOW(cudaStreamWaitEvent(b, fork));
        SHOW(cudaStreamIsCapturing(b, &status)); VALUE(status);
        SHOW(cudaStreamIsCapturing(apart, &status)); VALUE(status);
        SHOW(cudaStreamIsCapturing(0, &status));
        LAUNCH(append_digit<<<1, 1, 0, a>>>(d, 1));
        SHOW(cudaMemsetAsync(d + 1, 1, 4, b));
        SHOW(cudaLaunchHostFunc(b, [](void *) {}, nullptr));
        SHOW(cudaEventRecord(join, b));
        SHOW(cudaStreamWaitEvent(a, join));
        size_t count;
        SHOW(cudaStreamGetCaptureInfo(a, &status, nullptr, nullptr, nullptr, NO_EDGE_DATA & count)); VALUE(count);
        SHOW(cudaMemcpyAsync(pinned, d, 4, cudaMemcpyDeviceToHost, a));
    });
    outline(graph);
    VALUE(read(d));
    n = 4;
    run_once(graph); VALUE(*pinned);
    SHOW(cudaStreamIsCapturing(b, &status)); VALUE(status);
    SHOW(cudaEventQuery(join));
    SHOW(cudaEventSynchronize(join));
    SHOW(cudaStreamWaitEvent(b, join));
    cudaGraphExec_t exec;
    OK(cudaGraphInstantiate(&exec, graph));

#define UNDER_CAPTURE(mode, ...)                                                                                       \
    OK(cudaStreamBeginCapture(a, cudaStreamCaptureMode##mode));                                                        \
    nothing<<<1, 1, 0, a>>>();                                                                                         \
    __VA_ARGS__;                                                                                                       \
    cudaStreamIsCapturing(a, &status);                                                                                 \
    printf("    " #mode ", status %d, end %s\n", status, cudaGetErrorName(cudaStreamEndCapture(a, &graph)));           \
    cudaGetLastError()
    UNDER_CAPTURE(Global, SHOW(cudaStreamBeginCapture(a, cudaStreamCaptureModeGlobal)));
    UNDER_CAPTURE(Global, SHOW(cudaStreamSynchronize(a)); LAUNCH(nothing<<<1, 1, 0, a>>>())); VALUE(graph);
    UNDER_CAPTURE(Global, SHOW(cudaStreamQuery(a)));
    UNDER_CAPTURE(Global, SHOW(cudaStreamSynchronize(apart)));
    UNDER_CAPTURE(Global, SHOW(cudaStreamQuery(apart)));
    UNDER_CAPTURE(Relaxed, SHOW(cudaStreamSynchronize(apart)));
    UNDER_CAPTURE(Relaxed, SHOW(cudaStreamSynchronize(0)));
    UNDER_CAPTURE(Global, SHOW(cudaDeviceSynchronize()));
    UNDER_CAPTURE(Relaxed, SHOW(cudaDeviceSynchronize()));
    UNDER_CAPTURE(Global, SHOW(cudaMalloc(&memory, 4)));
    UNDER_CAPTURE(Global, SHOW(cudaMallocHost(&memory, 4)));
    UNDER_CAPTURE(Global, SHOW(cudaMallocManaged(&memory, 4)));
    UNDER_CAPTURE(ThreadLocal, SHOW(cudaMalloc(&memory, 4)));
    UNDER_CAPTURE(Global, std::thread([&] { SHOW(cudaMalloc(&memory, 4)); }).join());
    UNDER_CAPTURE(ThreadLocal, std::thread([&] { SHOW(cudaMalloc(&memory, 4)); }).join());
    UNDER_CAPTURE(Relaxed, SHOW(cudaMalloc(&memory, 4)));
    UNDER_CAPTURE(Global, SHOW(cudaFree(memory)));
    UNDER_CAPTURE(Relaxed, SHOW(cudaFree(memory)));
    UNDER_CAPTURE(Global, SHOW(cudaMemcpy(&n, d, 4, cudaMemcpyDeviceToHost)));
    UNDER_CAPTURE(Global, SHOW(cudaMemset(d, 0, 4)));
    UNDER_CAPTURE(Global, LAUNCH(nothing<<<1, 1>>>()));
    UNDER_CAPTURE(Global, LAUNCH(nothing<<<1, 1, 0, b>>>()));
    UNDER_CAPTURE(Global, LAUNCH(nothing<<<1, 2000, 0, a>>>()));
    UNDER_CAPTURE(Global, SHOW(cudaMemcpyAsync(d, pinned, 4000, cudaMemcpyDefault, a)));
    UNDER_CAPTURE(Global, SHOW(cudaFreeAsync(d, a)));
    UNDER_CAPTURE(Global, SHOW(cudaFree(nullptr)));
    UNDER_CAPTURE(Global, SHOW(cudaMemGetInfo(&size, &size)));
    UNDER_CAPTURE(Global, SHOW(cudaHostRegister(&n, 4, 0)));
    UNDER_CAPTURE(Global, SHOW(cudaStreamCreate(&created)); SHOW(cudaStreamDestroy(created)));
    UNDER_CAPTURE(Global, SHOW(prefetch_in(a, unified, 4, 0))); outline(graph);
    UNDER_CAPTURE(Global, SHOW(cudaStreamAttachMemAsync(a, unified)));
    UNDER_CAPTURE(Global, SHOW(cudaStreamAddCallback(a, [](cudaStream_t, cudaError_t, void *) {}, nullptr, 0)));
    UNDER_CAPTURE(Global, SHOW(cudaStreamWaitEvent(a, outside)));
    UNDER_CAPTURE(Global, SHOW(cudaEventQuery(outside)));
    UNDER_CAPTURE(Global, SHOW(cudaEventSynchronize(outside)));
    UNDER_CAPTURE(Global, SHOW(cudaStreamWaitEvent(a, outside, cudaEventWaitExternal))); outline(graph);
    UNDER_CAPTURE(Global, SHOW(cudaEventRecordWithFlags(outside, a, cudaEventRecordExternal))); outline(graph);
    UNDER_CAPTURE(Global, SHOW(cudaGraphLaunch(exec, a)));
    UNDER_CAPTURE(Global, cudaEventRecord(fork, a); SHOW(cudaEventQuery(fork)));
    UNDER_CAPTURE(Global, cudaEventRecord(fork, a); SHOW(cudaStreamWaitEvent(0, fork)));
    UNDER_CAPTURE(Global, cudaEventRecord(fork, a); SHOW(cudaStreamWaitEvent(b, fork)));
    UNDER_CAPTURE(Global, cudaEventRecord(fork, a); cudaStreamWaitEvent(b, fork); LAUNCH(nothing<<<1, 1, 0, b>>>()));
    UNDER_CAPTURE(Global, cudaEventRecord(fork, a); cudaStreamWaitEvent(b, fork); SHOW(cudaStreamEndCapture(b, &graph)));
    UNDER_CAPTURE(Global, cudaEventRecord(fork, a); cudaStreamBeginCapture(b, cudaStreamCaptureModeGlobal);
                  SHOW(cudaStreamWaitEvent(b, fork)); SHOW(cudaStreamEndCapture(b, &graph)));
    cudaStreamCaptureMode mode = cudaStreamCaptureModeRelaxed;
    SHOW(cudaThreadExchangeStreamCaptureMode(&mode)); VALUE(mode);
    UNDER_CAPTURE(Global, SHOW(cudaMalloc(&memory, 4)));
    OK(cudaThreadExchangeStreamCaptureMode(&mode));
    UNDER_CAPTURE(Relaxed, std::thread([&] { SHOW(cudaStreamEndCapture(a, &graph)); }).join());
    UNDER_CAPTURE(Global, std::thread([&] { SHOW(cudaStreamEndCapture(a, &graph)); }).join());
}

static void graph_memory()
{
    cudaStream_t s = new_stream();
    cudaGraphExec_t exec, again;
    cudaGraph_t clone;
    cudaGraphNode_t node;
    int *d = device_zeros(), *inner;
    unsigned long long bytes;
    cudaGraph_t graph = captured(s, [&] {
        SHOW(cudaMallocAsync(&inner, 4, s));
        set<<<1, 1, 0, s>>>(inner, 6);
        SHOW(cudaMemcpyAsync(d, inner, 4, cudaMemcpyDeviceToDevice, s));
        SHOW(cudaFreeAsync(inner, s));
    });
    outline(graph);
    SHOW(cudaGraphClone(&clone, graph));
    SHOW(cudaGraphAddChildGraphNode(&node, new_graph(), nullptr, 0, graph));
    SHOW(cudaGraphInstantiate(&exec, graph));
    SHOW(cudaGraphInstantiate(&again, graph));
    SHOW(cudaGraphLaunch(exec, s));
    SHOW(cudaGraphLaunch(exec, s)); VALUE(read(d));
    SHOW(cudaDeviceGetGraphMemAttribute(0, cudaGraphMemAttrReservedMemCurrent, &bytes)); VALUE(bytes > 0);
    SHOW(cudaDeviceGraphMemTrim(0));
    OK(cudaDeviceGetGraphMemAttribute(0, cudaGraphMemAttrReservedMemCurrent, &bytes)); VALUE(bytes);

    cudaMemAllocNodeParams request = {};
    request.bytesize = 64;
    request.poolProps.allocType = cudaMemAllocationTypePinned;
    request.poolProps.location = {cudaMemLocationTypeDevice, 0};
    graph = new_graph();
    SHOW(cudaGraphAddMemAllocNode(&node, graph, nullptr, 0, &request));
    SHOW(cudaGraphDestroyNode(node));
    SHOW(cudaGraphAddMemFreeNode(&node, new_graph(), nullptr, 0, d));
    OK(cudaGraphInstantiate(&exec, graph));
    SHOW(cudaGraphLaunch(exec, s));
    SHOW(cudaGraphLaunch(exec, s));
    set<<<1, 1, 0, s>>>((int *)request.dptr, 8);
    VALUE(read((int *)request.dptr));
    SHOW(cudaFreeAsync(request.dptr, s));
    SHOW(cudaGraphLaunch(exec, s));
    SHOW(cudaFree(request.dptr));
    OK(cudaGraphExecDestroy(exec));
    SHOW(cudaGraphInstantiate(&exec, graph, cudaGraphInstantiateFlagAutoFreeOnLaunch));
    SHOW(cudaGraphLaunch(exec, s));
    SHOW(cudaGraphLaunch(exec, s));
    cudaGraph_t freeing = new_graph();
    SHOW(cudaGraphAddMemFreeNode(&node, freeing, nullptr, 0, request.dptr));
    SHOW(cudaGraphAddMemFreeNode(&node, freeing, nullptr, 0, request.dptr));
    OK(cudaGraphInstantiate(&again, freeing));
    SHOW(cudaGraphLaunch(again, s));
    SHOW(cudaGraphLaunch(again, s));
    SHOW(cudaDeviceSynchronize());
}

#if CUDART_VERSION >= 13000
__global__ void count_down(int *left, cudaGraphConditionalHandle handle) { cudaGraphSetConditional(handle, --*left); }

static void conditionals()
{
    cudaStream_t s = new_stream();
    int *d = device_zeros(2);
    cudaGraphNode_t node;
    cudaGraphExec_t exec;
    cudaGraph_t graph, clone;
    const int shapes[][3] = {{cudaGraphCondTypeIf, 1, 0}, {cudaGraphCondTypeIf, 1, 5}, {cudaGraphCondTypeIf, 2, 0},
                             {cudaGraphCondTypeSwitch, 3, 2}, {cudaGraphCondTypeSwitch, 3, 3}, {cudaGraphCondTypeWhile, 1, 1}};
    cudaGraphNodeParams parameters = {cudaGraphNodeTypeConditional};
    for (auto shape : shapes) {
        auto &conditional = parameters.conditional;
        graph = new_graph();
        OK(cudaGraphConditionalHandleCreate(&conditional.handle, graph, shape[2], cudaGraphCondAssignDefault));
        conditional.type = (cudaGraphConditionalNodeType)shape[0];
        conditional.size = shape[1];
        OK(cudaGraphAddNode(&node, graph, nullptr, nullptr, 0, &parameters));
        for (int body = 0; body < shape[1]; body++) {
            OK(cudaStreamBeginCaptureToGraph(s, conditional.phGraph_out[body], nullptr, nullptr, 0, cudaStreamCaptureModeGlobal));
            append_digit<<<1, 1, 0, s>>>(d, body + 1);
            if (shape[0] == cudaGraphCondTypeWhile)
                count_down<<<1, 1, 0, s>>>(d + 1, conditional.handle);
            OK(cudaStreamEndCapture(s, nullptr));
        }
        set<<<1, 1>>>(d, 0);
        set<<<1, 1>>>(d + 1, 4);
        run_once(graph);
        printf("type %d, %d bodies, value %d: %d\n", shape[0], shape[1], shape[2], read(d));
    }
    SHOW(cudaGraphAddNode(&node, graph, nullptr, nullptr, 0, &parameters));
    SHOW(cudaGraphClone(&clone, graph));
    graph = new_graph();
    OK(cudaGraphConditionalHandleCreate(&parameters.conditional.handle, graph));
    SHOW(cudaGraphInstantiate(&exec, graph));
    parameters.conditional.size = 2;
    SHOW(cudaGraphAddNode(&node, graph, nullptr, nullptr, 0, &parameters));
}
#endif
