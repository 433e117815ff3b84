// CUB's side of the benchmark: the cases of `upsweep bench`, on the same inputs, timed the same way.
// Prints a line of JSON for each. Build: nvcc -O3 -arch=native -o cub cub.cu
// With sizes as arguments, each a power of two from 8 up, it runs the cases of the plot at those.
// With `--in-graph` it times one more call among a hundred in a CUDA graph, at 2^20. That needs the flag
// `--default-stream per-thread` for nvcc, since the legacy stream cannot be captured.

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

// The depths and the tiles' keys of `upsweep bench`, their indices, and the offsets of equal rows.
__global__ void fill_depths(float* depths, uint64_t* tile_keys, u32* indices) {
    u32 index = blockIdx.x * blockDim.x + threadIdx.x;
    depths[index] = 0.1 + 99.9 * (hash(index) >> 8) / 16777216.0;
    tile_keys[index] = uint64_t(hash(~index) % 8160) << 32 | __float_as_uint(depths[index]);
    indices[index] = index;
}

__global__ void fill_rows(u32* offsets, u32 row_len) {
    u32 row = blockIdx.x * blockDim.x + threadIdx.x;
    offsets[row] = row * row_len;
}

struct IsOdd {
    __device__ bool operator()(u32 word) const { return word & 1; }
};

bool in_graph = false;

template <typename Call>
float graph_ms(int calls, Call call) {
    cudaGraph_t graph;
    cudaGraphExec_t ready;
    check(cudaStreamBeginCapture(cudaStreamPerThread, cudaStreamCaptureModeRelaxed));
    for (int done = 0; done < calls; done++) call();
    check(cudaStreamEndCapture(cudaStreamPerThread, &graph));
    check(cudaGraphInstantiate(&ready, graph));
    float ms = median_ms([&] { check(cudaGraphLaunch(ready, cudaStreamPerThread)); });
    check(cudaGraphExecDestroy(ready));
    check(cudaGraphDestroy(graph));
    return ms;
}

// `call(scratch, bytes)` follows CUB's convention: without scratch, it only reports the size.
template <typename Call>
void measure(const char* name, int n, Call call) {
    size_t bytes = 0;
    void* scratch = nullptr;
    check(call(scratch, bytes));
    check(cudaMalloc(&scratch, bytes + 1));
    auto once = [&] { check(call(scratch, bytes)); };
    once();
    float ms = in_graph ? (graph_ms(101, once) - graph_ms(1, once)) / 100 : median_ms(once, n <= 1 << 26);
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
        // A segmented sort waits for the device, which a graph cannot.
        if (in_graph) break;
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

void run_depth_cases() {
    constexpr int most = 1 << 24;
    float *depths, *sorted_depths;
    uint64_t *tile_keys, *sorted_tile_keys;
    u32 *indices, *sorted_indices, *offsets;
    for (float** buffer : {&depths, &sorted_depths}) check(cudaMalloc(buffer, sizeof(float) * most));
    for (uint64_t** buffer : {&tile_keys, &sorted_tile_keys}) check(cudaMalloc(buffer, sizeof(uint64_t) * most));
    for (u32** buffer : {&indices, &sorted_indices, &offsets}) check(cudaMalloc(buffer, sizeof(u32) * most));
    fill_depths<<<most / 256, 256>>>(depths, tile_keys, indices);
    check(cudaGetLastError());

    for (int n : {1 << 10, 1 << 12, 1 << 16, 1 << 20, 6000000, most}) {
        measure("sort-depths", n, [&](void* scratch, size_t& size) {
            return cub::DeviceRadixSort::SortPairs(scratch, size, depths, sorted_depths, indices, sorted_indices, n);
        });
    }
    measure("sort-tiles", most, [&](void* scratch, size_t& size) {
        return cub::DeviceRadixSort::SortPairs(scratch, size, tile_keys, sorted_tile_keys, indices, sorted_indices,
                                               most, 0, 45);
    });
    for (int row_len : {256, 4096, 131072}) {
        int rows = most / row_len;
        fill_rows<<<rows / 256 + 1, 256>>>(offsets, row_len);
        measure(("sort-rows-of-" + std::to_string(row_len)).c_str(), most, [&](void* scratch, size_t& size) {
            return cub::DeviceSegmentedSort::StableSortPairs(scratch, size, depths, sorted_depths, indices,
                                                             sorted_indices, most, rows, offsets, offsets + 1);
        });
    }
}

int main(int count, char** arguments) {
    in_graph = count == 2 && arguments[1] == std::string("--in-graph");
    if (in_graph) {
        run_cases(1 << 20, false);
        return 0;
    }
    for (int at = 1; at < count; at++) run_cases(1 << atoi(arguments[at]), true);
    if (count == 1) {
        run_cases(1 << 28, false);
        run_cases(1 << 20, false);
        run_depth_cases();
    }
}
