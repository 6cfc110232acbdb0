// Texture objects over linear memory, pitched memory and arrays.
#include "expect.h"

__global__ void fetch(cudaTextureObject_t t, int *out) { out[threadIdx.x] = tex1Dfetch<int2>(t, threadIdx.x).y; }

__global__ void sample(cudaTextureObject_t t, const float2 *at, float *out)
{
    out[threadIdx.x] = tex2D<float>(t, at[threadIdx.x].x, at[threadIdx.x].y);
}

static std::vector<float> sampled(const cudaResourceDesc &resource, const cudaTextureDesc &reading,
                                  const std::vector<float2> &places)
{
    cudaTextureObject_t t;
    OK(cudaCreateTextureObject(&t, &resource, &reading, NULL));
    Array<float2> at(places);
    Array<float> out(places.size());
    sample<<<1, places.size()>>>(t, at.data, out.data);
    std::vector<float> got = out.read();
    OK(cudaDestroyTextureObject(t));
    return got;
}

static void linear()
{
    Array<int> data(counting<int>(6)), out(4);
    cudaResourceDesc resource = {cudaResourceTypeLinear};
    resource.res.linear.devPtr = data.data;
    resource.res.linear.desc = cudaCreateChannelDesc<int2>();
    resource.res.linear.sizeInBytes = 6 * sizeof(int);
    cudaTextureDesc reading = {};
    cudaTextureObject_t t;
    OK(cudaCreateTextureObject(&t, &resource, &reading, NULL));
    fetch<<<1, 4>>>(t, out.data);
    EXPECT(out.read() == std::vector<int>({1, 3, 5, 0}));
}

static void array_of_floats()
{
    float picture[2][4] = {{0, 1, 2, 3}, {10, 11, 12, 13}};
    cudaChannelFormatDesc format = cudaCreateChannelDesc<float>();
    cudaResourceDesc resource = {cudaResourceTypeArray};
    OK(cudaMallocArray(&resource.res.array.array, &format, 4, 2));
    OK(cudaMemcpy2DToArray(resource.res.array.array, 0, 0, picture, sizeof *picture, sizeof *picture, 2,
                           cudaMemcpyHostToDevice));
    cudaTextureDesc reading = {{cudaAddressModeClamp, cudaAddressModeBorder}};
    EXPECT(sampled(resource, reading, {{2.9f, 1}, {-3, 1.5f}, {9, 0}, {1, 2}}) == std::vector<float>({12, 10, 3, 0}));
    reading.filterMode = cudaFilterModeLinear;
    EXPECT(sampled(resource, reading, {{1.5f, 0.5f}, {1.75f, 1}}) == std::vector<float>({1, 6.25f}));
    reading = {{cudaAddressModeWrap, cudaAddressModeMirror}};
    reading.normalizedCoords = 1;
    EXPECT(sampled(resource, reading, {{1.3f, 1.25f}, {-0.1f, -0.25f}}) == std::vector<float>({11, 3}));
    OK(cudaFreeArray(resource.res.array.array));
}

static void pitched_bytes()
{
    cudaResourceDesc resource = {cudaResourceTypePitch2D};
    auto &rows = resource.res.pitch2D;
    rows.desc = cudaCreateChannelDesc<unsigned char>(), rows.width = 3, rows.height = 2;
    OK(cudaMallocPitch(&rows.devPtr, &rows.pitchInBytes, 3, 2));
    OK(cudaMemset2D(rows.devPtr, rows.pitchInBytes, 0, 3, 2));
    OK(cudaMemset((char *)rows.devPtr + rows.pitchInBytes + 2, 255, 1));
    cudaTextureDesc reading = {};
    reading.readMode = cudaReadModeNormalizedFloat;
    EXPECT(sampled(resource, reading, {{2, 1}, {1, 1}}) == std::vector<float>({1, 0}));
}

texture<float, 1> bound;

__global__ void fetch_bound(float *out) { out[threadIdx.x] = tex1Dfetch(bound, 2 - threadIdx.x); }

static void reference()
{
    Array<float> data(counting<float>(3)), out(3);
    OK(cudaBindTexture(NULL, bound, data.data, 3 * sizeof(float)));
    fetch_bound<<<1, 3>>>(out.data);
    EXPECT(out.read() == std::vector<float>({2, 1, 0}));
    OK(cudaUnbindTexture(bound));
}

int main()
{
    reference();
    linear();
    array_of_floats();
    pitched_bytes();
}
