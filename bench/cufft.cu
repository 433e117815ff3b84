// correlate-500 by cuFFT, replayed as a graph, at each of three sizes. The fastest counts.
// usage: cufft FILE, which has both pictures as raw RGBA floats
#include <cufft.h>

#include "peer.cuh"

constexpr int SIDE = 500, OFFSETS = 250, CHANNELS = 4;

void check(cufftResult status) {
    if (status != CUFFT_SUCCESS) {
        fprintf(stderr, "cuFFT: status %d\n", status);
        exit(1);
    }
}

// The padding stays 0 from one repeat to the next.
__global__ void spread(const float4* pixels, float* planes, int n) {
    int x = threadIdx.x, y = blockIdx.x, picture = blockIdx.y;
    float4 pixel = pixels[(picture * SIDE + y) * SIDE + x];
    float* first = planes + (picture * CHANNELS * n + y) * n + x;
    first[0] = pixel.x, first[n * n] = pixel.y, first[2 * n * n] = pixel.z, first[3 * n * n] = pixel.w;
}

__global__ void multiply(const float2* spectra, float2* sums, int len) {
    int at = blockIdx.x * blockDim.x + threadIdx.x;
    if (at >= len) return;
    float2 sum = {0, 0};
    for (int channel = 0; channel < CHANNELS; channel++) {
        sum = cuCaddf(sum, cuCmulf(spectra[channel * len + at], cuConjf(spectra[(CHANNELS + channel) * len + at])));
    }
    sums[at] = sum;
}

__global__ void crop(const float* plane, float* output, int n) {
    output[blockIdx.x * OFFSETS + threadIdx.x] = plane[blockIdx.x * n + threadIdx.x] / (n * n);
}

int main(int count, char** arguments) {
    if (count != 2) return 2;
    auto* pixels = upload<float4>(arguments[1]);
    for (int n : {750, 768, 1024}) {
        int sides[] = {n, n}, len = n * (n / 2 + 1);
        auto *planes = allocate<float>(2 * CHANNELS * n * n), *plane = allocate<float>(n * n);
        auto *spectra = allocate<float2>(2 * CHANNELS * len), *sums = allocate<float2>(len);
        auto* output = allocate<float>(OFFSETS * OFFSETS);
        cudaStream_t stream;
        cufftHandle there, back;
        check(cudaStreamCreate(&stream));
        check(cufftPlanMany(&there, 2, sides, nullptr, 1, 0, nullptr, 1, 0, CUFFT_R2C, 2 * CHANNELS));
        check(cufftPlan2d(&back, n, n, CUFFT_C2R));
        for (auto plan : {there, back}) check(cufftSetStream(plan, stream));

        cudaGraph_t graph;
        cudaGraphExec_t replay;
        check(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
        spread<<<dim3(SIDE, 2), SIDE, 0, stream>>>(pixels, planes, n);
        check(cufftExecR2C(there, planes, spectra));
        multiply<<<(len + 255) / 256, 256, 0, stream>>>(spectra, sums, len);
        check(cufftExecC2R(back, sums, plane));
        crop<<<OFFSETS, OFFSETS, 0, stream>>>(plane, output, n);
        check(cudaStreamEndCapture(stream, &graph));
        check(cudaGraphInstantiate(&replay, graph));
        float ms = median_ms([&] { check(cudaGraphLaunch(replay, 0)); });
        printf("{\"who\":\"cufft\",\"case\":\"correlate-500\",\"n\":%d,\"ms\":%.4f}\n", SIDE * SIDE, ms);
    }
}
