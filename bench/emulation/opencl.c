/* Does what kernels.cu does, with the OpenCL source on its standard input. */
#define CL_TARGET_OPENCL_VERSION 120
#include "workloads.h"
#include <CL/cl.h>

static void check(cl_int status)
{
    if (status != CL_SUCCESS) {
        fprintf(stderr, "OpenCL error %d\n", status);
        exit(1);
    }
}

static cl_device_id pocl_device(void)
{
    cl_platform_id platforms[16];
    cl_uint count;
    check(clGetPlatformIDs(16, platforms, &count));
    for (cl_uint i = 0; i < count && i < 16; i++) {
        char name[256];
        cl_device_id device;
        check(clGetPlatformInfo(platforms[i], CL_PLATFORM_NAME, sizeof name, name, NULL));
        if (strcmp(name, "Portable Computing Language") == 0 &&
            clGetDeviceIDs(platforms[i], CL_DEVICE_TYPE_CPU, 1, &device, NULL) == CL_SUCCESS)
            return device;
    }
    fail("PoCL is not installed");
    return NULL;
}

static cl_kernel compile(cl_context context, const char *name)
{
    char *source = NULL, options[100];
    size_t size = 0;
    cl_int status;
    if (getdelim(&source, &size, 0, stdin) < 0)
        fail("there is no source");
    cl_program program = clCreateProgramWithSource(context, 1, (const char **)&source, NULL, &status);
    check(status);
    snprintf(options, sizeof options, "-DBLOCK=%d -DTILE=%d -DSOFTENING=%ff", BLOCK, TILE, SOFTENING);
    check(clBuildProgram(program, 0, NULL, options, NULL, NULL));
    cl_kernel kernel = clCreateKernel(program, name, &status);
    check(status);
    return kernel;
}

static cl_mem on_device(cl_context context, float *values, size_t count)
{
    cl_int status;
    cl_mem copy = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, count * sizeof(float), values, &status);
    check(status);
    return copy;
}

int main(int argc, char **argv)
{
    Workload work = workload_from(argc, argv);
    cl_device_id device = pocl_device();
    cl_int status;
    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, &status);
    check(status);
    cl_command_queue queue = clCreateCommandQueue(context, device, 0, &status);
    check(status);
    cl_kernel kernel = compile(context, work.name);
    cl_mem buffers[] = {on_device(context, work.a, work.inputs), on_device(context, work.b, work.inputs),
                        on_device(context, work.out, work.outputs)};
    for (cl_uint i = 0; i < 3; i++)
        check(clSetKernelArg(kernel, i, sizeof(cl_mem), &buffers[i]));
    check(clSetKernelArg(kernel, 3, sizeof work.n, &work.n));
    for (int run = 0; run < work.runs; run++) {
        double start = now();
        check(clEnqueueNDRangeKernel(queue, kernel, 2, NULL, work.threads, work.block, 0, NULL, NULL));
        check(clFinish(queue));
        printf("%.9f\n", now() - start);
    }
    check(clEnqueueReadBuffer(queue, buffers[2], CL_TRUE, 0, work.outputs * sizeof(float), work.out, 0, NULL, NULL));
    workload_check(&work);
}
