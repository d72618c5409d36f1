#include <sys/wait.h>
#include <unistd.h>

static void use_in_child()
{
    if (fork() == 0) {
        int *memory, count;
        SHOW(cudaMalloc(&memory, 4));
        LAUNCH(nothing<<<1, 1>>>());
        SHOW(cudaDeviceSynchronize());
        SHOW(cudaGetDeviceCount(&count));
        SHOW(cudaSetDevice(0));
        exit(0);
    }
    int status;
    wait(&status);
    VALUE(status);
}

static void forks()
{
    use_in_child();
    int *memory = device_zeros();
    set<<<1, 1>>>(memory, 2);
    use_in_child();
    VALUE(read(memory));
}

__global__ void say(int number) { printf("kernel %d\n", number); }

static void output()
{
    cudaStream_t stream = new_stream();
    cudaEvent_t event = new_event();
    int *memory = device_zeros(), value;
    say<<<1, 1>>>(1);
    puts("launched");
    SHOW(cudaDeviceSynchronize());
    say<<<1, 1, 0, stream>>>(2);
    SHOW(cudaStreamSynchronize(stream));
    say<<<1, 1>>>(3);
    OK(cudaEventRecord(event));
    SHOW(cudaEventSynchronize(event));
    say<<<1, 1>>>(4);
    SHOW(cudaMemcpy(&value, memory, 4, cudaMemcpyDeviceToHost));
    say<<<1, 1>>>(5);
    SHOW(cudaFree(memory));
    say<<<1, 1>>>(6);
    SHOW(cudaDeviceReset());
}

// The program ends although its kernel never does.
static void abandon()
{
    int *flag = device_zeros();
    LAUNCH(wait_for<<<1, 1>>>(flag));
}
