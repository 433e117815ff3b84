// nvCOMP's side of the compression cases. Prints a line of JSON for each case, coder and chunk size. Its chunks are left
// unpacked and have no checksums. `compare.py` builds it.
//
// With no arguments it runs the rANS cases. With `u16` or `f32` and a file of 2^28 bytes, it runs those of that type.

#include <nvcomp/ans.h>
#include <nvcomp/bitcomp.h>
#include <nvcomp/cascaded.h>

#include <string>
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

// The calls of one of nvCOMP's coders, which differ only in their names and options.
#define CODER(NAME) \
    struct NAME { \
        static constexpr auto name = #NAME; \
        static constexpr auto max_size = nvcompBatched##NAME##CompressGetMaxOutputChunkSize; \
        static constexpr auto encode_scratch = nvcompBatched##NAME##CompressGetTempSize; \
        static constexpr auto decode_scratch = nvcompBatched##NAME##DecompressGetTempSize; \
        static constexpr auto encode = nvcompBatched##NAME##CompressAsync; \
        static constexpr auto decode = nvcompBatched##NAME##DecompressAsync; \
        nvcompBatched##NAME##CompressOpts_t encoding = nvcompBatched##NAME##CompressDefaultOpts; \
        nvcompBatched##NAME##DecompressOpts_t decoding = nvcompBatched##NAME##DecompressDefaultOpts; \
    }

CODER(ANS);
CODER(Bitcomp);
CODER(Cascaded);

template <typename Coder>
void run_cases(Coder coder, uint8_t* input, size_t chunk, std::string encode_case, std::string decode_case) {
    const auto encoding = coder.encoding;
    const auto decoding = coder.decoding;
    size_t count = N / chunk, room, encode_bytes, decode_bytes;
    check(Coder::max_size(chunk, encoding, &room));
    check(Coder::encode_scratch(count, chunk, encoding, &encode_bytes, N, 0));
    check(Coder::decode_scratch(count, chunk, decoding, &decode_bytes, N, 0));
    room = (room + 255) / 256 * 256;

    uint8_t *scratch = allocate<uint8_t>(std::max(encode_bytes, decode_bytes)), *back = allocate<uint8_t>(N);
    void **inputs = pointers(input, chunk, count), **outputs = pointers(back, chunk, count);
    void** coded = pointers(allocate<uint8_t>(count * room), room, count);
    size_t *lens = upload(std::vector<size_t>(count, chunk)), *sizes = allocate<size_t>(count);
    auto* found = allocate<size_t>(count);
    auto* statuses = allocate<nvcompStatus_t>(count);

    float encode = median_ms([&] {
        check(Coder::encode(inputs, lens, chunk, count, scratch, encode_bytes, coded, sizes, encoding, statuses, 0));
    });
    float decode = median_ms([&] {
        check(Coder::decode(coded, sizes, lens, found, count, scratch, decode_bytes, outputs, decoding, statuses, 0));
    });
    if (download(back, N) != download(input, N)) check(nvcompErrorCannotDecompress);

    auto host_sizes = download(sizes, count);
    size_t total = std::accumulate(host_sizes.begin(), host_sizes.end(), size_t{0});
    const char* line = "{\"who\":\"nvCOMP %s\",\"case\":\"%s\",\"n\":%zu,\"ms\":%.5f,\"chunk\":%zu,\"compressed_bytes\":%zu}\n";
    printf(line, Coder::name, encode_case.c_str(), N, encode, chunk, total);
    printf(line, Coder::name, decode_case.c_str(), N, decode, chunk, total);
}

void run_numbers(std::string type, uint8_t* input) {
    Bitcomp bitcomp;
    Cascaded cascaded;
    bitcomp.encoding.data_type = type == "u16" ? NVCOMP_TYPE_USHORT : NVCOMP_TYPE_UINT;
    cascaded.encoding.common_opts.data_type = bitcomp.encoding.data_type;
    for (size_t chunk : {16 << 10, 64 << 10}) {
        run_cases(ANS(), input, 4 * chunk, "compress-" + type, "decompress-" + type);
        run_cases(bitcomp, input, chunk, "compress-" + type, "decompress-" + type);
        run_cases(cascaded, input, chunk, "compress-" + type, "decompress-" + type);
    }
}

int main(int count, char** arguments) {
    if (count == 3) {
        run_numbers(arguments[1], upload<uint8_t>(arguments[2]));
        return 0;
    }
    uint8_t* input = allocate<uint8_t>(N);
    fill_geometric<<<N / 256, 256>>>(input);
    check(cudaGetLastError());
    for (size_t chunk : {64 << 10, 128 << 10, 256 << 10, 1 << 20}) {
        run_cases(ANS(), input, chunk, "ans-encode", "ans-decode");
    }
}
