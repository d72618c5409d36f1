// The kernels of kernels.cu. PoCL has no shuffles, so its reduction is the usual tree in local memory.

kernel void add(global const float *a, global const float *b, global float *out, int n)
{
    int i = get_global_id(0);
    if (i < n)
        out[i] = a[i] + b[i];
}

kernel void stencil(global const float *a, global const float *b, global float *out, int n)
{
    int x = get_global_id(0), y = get_global_id(1);
    if (x > 0 && x < n - 1 && y > 0 && y < n - 1) {
        int i = y * n + x;
        out[i] = 0.2f * (a[i] + a[i - 1] + a[i + 1] + a[i - n] + a[i + n]);
    }
}

kernel void product(global const float *a, global const float *b, global float *out, int n)
{
    local float left[TILE][TILE], right[TILE][TILE];
    int x = get_local_id(0), y = get_local_id(1);
    int column = get_global_id(0), row = get_global_id(1);
    float sum = 0;
    for (int start = 0; start < n; start += TILE) {
        left[y][x] = a[row * n + start + x];
        right[y][x] = b[(start + y) * n + column];
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int k = 0; k < TILE; k++)
            sum += left[y][k] * right[k][x];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    out[row * n + column] = sum;
}

kernel void reduction(global const float *a, global const float *b, global float *out, int n)
{
    local float sums[BLOCK];
    int i = get_global_id(0), self = get_local_id(0);
    sums[self] = i < n ? a[i] : 0;
    for (int distance = BLOCK / 2; distance > 0; distance /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (self < distance)
            sums[self] += sums[self + distance];
    }
    if (self == 0)
        out[get_group_id(0)] = sums[0];
}

kernel void nbody(global const float4 *bodies, global const float *b, global float4 *out, int n)
{
    int i = get_global_id(0);
    float4 self = bodies[i], pull = 0;
    for (int j = 0; j < n; j++) {
        float4 other = bodies[j];
        float x = other.x - self.x, y = other.y - self.y, z = other.z - self.z;
        float inverse = rsqrt(x * x + y * y + z * z + SOFTENING);
        float strength = other.w * inverse * inverse * inverse;
        pull.x += x * strength;
        pull.y += y * strength;
        pull.z += z * strength;
    }
    out[i] = pull;
}
