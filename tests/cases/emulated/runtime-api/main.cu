// Right and wrong calls of the runtime API. The argument names a part, and expected/PART.txt holds what that part
// printed on an H200, built with CUDA 13.0 for sm_90.
#include "show.cuh"

#include "device.cuh"
#include "launches.cuh"
#include "memory.cuh"
#include "streams.cuh"

#include "graphs.cuh"
#include "process.cuh"

#define PART(name) if (!strcmp(argv[1], #name)) return name(), 0

int main(int, char **argv)
{
    setvbuf(stdout, nullptr, _IOLBF, 0);
    PART(device); PART(reset); PART(sticky); PART(errors); PART(launches);
    PART(allocations); PART(managed); PART(copies); PART(pools); PART(streams); PART(events);
    PART(graphs); PART(capture); PART(graph_memory); PART(forks); PART(output); PART(abandon);
#if CUDART_VERSION >= 13000
    PART(conditionals);
#endif
    return 2;
}
