// Some of its variables have names that translated code uses too.
struct Particle {
    char kind;
    float position[2];
};

__device__ float weigh(Particle particle, int &visits)
{
    visits++;
    return particle.position[1] * visits; // in a function
}

__global__ void kernel(const float *in, int size, Particle first)
{
    __shared__ float tile[2][4];
    int t = blockIdx.x * blockDim.x + threadIdx.x, visits = 2;
    float v1 = 0;
    for (int i = 0; i < size; i++)
        tile[1][threadIdx.x] = i;
    __syncthreads();
    for (int i = 0; i < size; i++) {
        bool is_odd = i % 2;
        v1 += in[i] * is_odd + t; // in a loop
    }
    tile[0][threadIdx.x] = weigh(first, visits) + v1 + tile[1][0];
}

int main()
{
    float values[] = {0.5, 1.5, 2.5, 3.5}, *in;
    cudaMalloc(&in, sizeof values);
    cudaMemcpy(in, values, sizeof values, cudaMemcpyHostToDevice);
    kernel<<<3, 4>>>(in, 4, {'p', {1, 2}});
    return cudaDeviceSynchronize();
}
