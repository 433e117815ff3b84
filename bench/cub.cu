// CUB's side of the benchmark: the cases of `upsweep bench`, on the same inputs, timed the same way.
// Prints a line of JSON for each. Build: nvcc -O3 -arch=native -o cub cub.cu
// With sizes as arguments, each a power of two from 8 up, it runs the cases of the plot at those.

#include <cub/cub.cuh>
#include <string>

#include "peer.cuh"

constexpr int RUN_LENGTH = 16;
constexpr int FLOAT_BINS = 1024;

enum class Fill { Uniform, Runs, Floats, Indices };

__global__ void fill_kernel(u32* words, Fill fill) {
    u32 index = blockIdx.x * blockDim.x + threadIdx.x;
    switch (fill) {
        case Fill::Uniform: words[index] = hash(index); break;
        case Fill::Runs: words[index] = hash(index / RUN_LENGTH); break;
        case Fill::Floats: words[index] = __float_as_uint((hash(index) >> 8) / 16777216.0f); break;
        case Fill::Indices: words[index] = index; break;
    }
}

// Segments of uneven lengths around `mean`.
__global__ void fill_offsets(u32* offsets, u32 count, u32 mean) {
    u32 segment = blockIdx.x * blockDim.x + threadIdx.x;
    if (segment <= count) offsets[segment] = segment * mean + (segment % count ? hash(segment) % mean : 0);
}

struct IsOdd {
    __device__ bool operator()(u32 word) const { return word & 1; }
};

// `call(scratch, bytes)` follows CUB's convention: without scratch, it only reports the size.
template <typename Call>
void measure(const char* name, int n, Call call) {
    size_t bytes = 0;
    void* scratch = nullptr;
    check(call(scratch, bytes));
    check(cudaMalloc(&scratch, bytes + 1));
    float ms = median_ms([&] { check(call(scratch, bytes)); }, n <= 1 << 26);
    printf("{\"who\":\"CUB\",\"case\":\"%s\",\"n\":%d,\"ms\":%.5f}\n", name, n, ms);
    check(cudaFree(scratch));
}

void run_cases(int n, bool only_plotted) {
    u32 *input, *indices, *first, *second, *count;
    for (u32** buffer : {&input, &indices, &first, &second, &count}) {
        check(cudaMalloc(buffer, sizeof(u32) * n));
    }
    auto fill = [n](u32* words, Fill with) {
        fill_kernel<<<n / 256, 256>>>(words, with);
        check(cudaGetLastError());
    };
    auto release = [&] {
        for (u32* buffer : {input, indices, first, second, count}) check(cudaFree(buffer));
    };
    auto* bytes = reinterpret_cast<uint8_t*>(input);

    fill(input, Fill::Uniform);
    fill(indices, Fill::Indices);
    measure("reduce-u32", n, [&](void* scratch, size_t& size) {
        return cub::DeviceReduce::Sum(scratch, size, input, first, n);
    });
    measure("scan-u32", n, [&](void* scratch, size_t& size) {
        return cub::DeviceScan::InclusiveSum(scratch, size, input, first, n);
    });
    measure("select-u32", n, [&](void* scratch, size_t& size) {
        return cub::DeviceSelect::If(scratch, size, input, first, count, n, IsOdd());
    });
    measure("sort-u32", n, [&](void* scratch, size_t& size) {
        return cub::DeviceRadixSort::SortKeys(scratch, size, input, first, n);
    });
    measure("sort-pairs-u32", n, [&](void* scratch, size_t& size) {
        return cub::DeviceRadixSort::SortPairs(scratch, size, input, first, indices, second, n);
    });

    if (only_plotted) return release();

    measure("copy", n, [&](void*, size_t&) {
        return cudaMemcpyAsync(first, input, sizeof(u32) * n, cudaMemcpyDeviceToDevice);
    });
    measure("histogram-u8", n, [&](void* scratch, size_t& size) {
        return cub::DeviceHistogram::HistogramEven(scratch, size, bytes, first, 257, 0, 256, 4 * n);
    });
    measure("histogram-rgba8", n, [&](void* scratch, size_t& size) {
        cuda::std::array<u32*, 4> counts{first, first + 256, first + 512, first + 768};
        cuda::std::array<int, 4> levels{257, 257, 257, 257}, low{}, high{256, 256, 256, 256};
        return cub::DeviceHistogram::MultiHistogramEven<4, 4>(scratch, size, bytes, counts, levels,
                                                              low, high, n);
    });
    measure("sort-u64", n / 2, [&](void* scratch, size_t& size) {
        return cub::DeviceRadixSort::SortKeys(scratch, size, (uint64_t*)input, (uint64_t*)first, n / 2);
    });
    for (auto [name, mean] : {std::pair{"", 32}, {"-medium", 1024}, {"-huge", n / 16}}) {
        int segments = n / mean;
        fill_offsets<<<segments / 256 + 1, 256>>>(second, segments, mean);
        measure(("segmented-sort" + std::string(name) + "-u32").c_str(), n, [&](void* scratch, size_t& size) {
            return cub::DeviceSegmentedSort::StableSortKeys(scratch, size, input, first, n, segments, second, second + 1);
        });
        measure(("segmented-reduce" + std::string(name) + "-u32").c_str(), n, [&](void* scratch, size_t& size) {
            return cub::DeviceSegmentedReduce::Sum(scratch, size, input, first, segments, second, second + 1);
        });
    }

    fill(input, Fill::Runs);
    measure("reduce-by-key-u32", n, [&](void* scratch, size_t& size) {
        return cub::DeviceReduce::ReduceByKey(scratch, size, input, first, indices, second, count, cuda::std::plus<>(), n);
    });
    measure("rle-u32", n, [&](void* scratch, size_t& size) {
        return cub::DeviceRunLengthEncode::Encode(scratch, size, input, first, second, count, n);
    });

    fill(input, Fill::Floats);
    measure("histogram-f32", n, [&](void* scratch, size_t& size) {
        return cub::DeviceHistogram::HistogramEven(scratch, size, reinterpret_cast<float*>(input),
                                                   first, FLOAT_BINS + 1, 0.0f, 1.0f, n);
    });
    release();
}

int main(int count, char** arguments) {
    for (int at = 1; at < count; at++) run_cases(1 << atoi(arguments[at]), true);
    if (count == 1) {
        run_cases(1 << 28, false);
        run_cases(1 << 20, false);
    }
}
