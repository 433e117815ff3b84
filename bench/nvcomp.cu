// nvCOMP's side of the rANS cases, on the same input. Prints a line of JSON for each case and chunk size.
// Its chunks are left unpacked and have no checksums. `compare.py` builds it.

#include <nvcomp/ans.h>

#include <numeric>

#include "peer.cuh"

constexpr size_t N = 1 << 28;

void check(nvcompStatus_t status) {
    if (status != nvcompSuccess) {
        fprintf(stderr, "nvCOMP: status %d\n", status);
        exit(1);
    }
}

__global__ void fill_geometric(uint8_t* bytes) {
    u32 index = blockIdx.x * blockDim.x + threadIdx.x;
    bytes[index] = log((hash(index) + 1.0) / 4294967296.0) / log(0.875);
}

template <typename T>
T* upload(const std::vector<T>& host) {
    T* memory = allocate<T>(host.size());
    check(cudaMemcpy(memory, host.data(), sizeof(T) * host.size(), cudaMemcpyHostToDevice));
    return memory;
}

template <typename T>
std::vector<T> download(const T* memory, size_t len) {
    std::vector<T> host(len);
    check(cudaMemcpy(host.data(), memory, sizeof(T) * len, cudaMemcpyDeviceToHost));
    return host;
}

void** pointers(uint8_t* start, size_t stride, size_t count) {
    std::vector<void*> host(count);
    for (size_t chunk = 0; chunk < count; chunk++) host[chunk] = start + chunk * stride;
    return upload(host);
}

void run_cases(uint8_t* input, size_t chunk) {
    const auto encoding = nvcompBatchedANSCompressDefaultOpts;
    const auto decoding = nvcompBatchedANSDecompressDefaultOpts;
    size_t count = N / chunk, room, encode_bytes, decode_bytes;
    check(nvcompBatchedANSCompressGetMaxOutputChunkSize(chunk, encoding, &room));
    check(nvcompBatchedANSCompressGetTempSize(count, chunk, encoding, &encode_bytes, N, 0));
    check(nvcompBatchedANSDecompressGetTempSize(count, chunk, decoding, &decode_bytes, N, 0));
    room = (room + 255) / 256 * 256;

    uint8_t *scratch = allocate<uint8_t>(std::max(encode_bytes, decode_bytes)), *back = allocate<uint8_t>(N);
    void **inputs = pointers(input, chunk, count), **outputs = pointers(back, chunk, count);
    void** coded = pointers(allocate<uint8_t>(count * room), room, count);
    size_t *lens = upload(std::vector<size_t>(count, chunk)), *sizes = allocate<size_t>(count);
    auto* found = allocate<size_t>(count);
    auto* statuses = allocate<nvcompStatus_t>(count);

    float encode = median_ms([&] {
        check(nvcompBatchedANSCompressAsync(inputs, lens, chunk, count, scratch, encode_bytes, coded, sizes,
                                            encoding, statuses, 0));
    });
    float decode = median_ms([&] {
        check(nvcompBatchedANSDecompressAsync(coded, sizes, lens, found, count, scratch, decode_bytes, outputs,
                                              decoding, statuses, 0));
    });
    if (download(back, N) != download(input, N)) check(nvcompErrorCannotDecompress);

    auto host_sizes = download(sizes, count);
    size_t total = std::accumulate(host_sizes.begin(), host_sizes.end(), size_t{0});
    const char* line = "{\"who\":\"nvCOMP\",\"case\":\"%s\",\"n\":%zu,\"ms\":%.5f,\"chunk\":%zu,\"compressed_bytes\":%zu}\n";
    printf(line, "ans-encode", N, encode, chunk, total);
    printf(line, "ans-decode", N, decode, chunk, total);
}

int main() {
    uint8_t* input = allocate<uint8_t>(N);
    fill_geometric<<<N / 256, 256>>>(input);
    check(cudaGetLastError());
    for (size_t chunk : {64 << 10, 128 << 10, 256 << 10, 1 << 20}) run_cases(input, chunk);
}
