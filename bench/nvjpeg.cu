// nvJPEG on one raw I420 frame that is on the device, at the quality whose size is nearest to a given one.
// usage: nvjpeg FILE WIDTH HEIGHT BYTES SUFFIX
//
// The encoder's output stays on the device. The decoder's input must come from the host, and it parses
// there, so its time includes that.

#include <nvjpeg.h>

#include <fstream>
#include <iterator>

#include "peer.cuh"

void check(nvjpegStatus_t status) {
    if (status != NVJPEG_STATUS_SUCCESS) {
        fprintf(stderr, "nvJPEG: status %d\n", status);
        exit(1);
    }
}

int main(int count, char** arguments) {
    if (count != 6) return 2;
    std::ifstream file(arguments[1], std::ios::binary);
    std::vector<char> frame(std::istreambuf_iterator<char>(file), {});
    size_t width = atoi(arguments[2]), height = atoi(arguments[3]), pixels = width * height;
    long wanted = atol(arguments[4]);

    unsigned char* planes;
    check(cudaMalloc(&planes, frame.size()));
    check(cudaMemcpy(planes, frame.data(), frame.size(), cudaMemcpyHostToDevice));
    nvjpegImage_t image = {{planes, planes + pixels, planes + pixels * 5 / 4}, {width, width / 2, width / 2}};

    nvjpegHandle_t handle;
    nvjpegEncoderState_t encoder;
    nvjpegEncoderParams_t settings;
    check(nvjpegCreateEx(NVJPEG_BACKEND_GPU_HYBRID, nullptr, nullptr, 0, &handle));
    check(nvjpegEncoderStateCreate(handle, &encoder, 0));
    check(nvjpegEncoderParamsCreate(handle, &settings, 0));
    check(nvjpegEncoderParamsSetSamplingFactors(settings, NVJPEG_CSS_420, 0));
    auto encode = [&] {
        check(nvjpegEncodeYUV(handle, encoder, settings, &image, NVJPEG_CSS_420, width, height, 0));
    };
    size_t size = 0;
    auto distance_at = [&](int quality) {
        check(nvjpegEncoderParamsSetQuality(settings, quality, 0));
        encode();
        check(nvjpegEncodeRetrieveBitstream(handle, encoder, nullptr, &size, 0));
        return labs(long(size) - wanted);
    };
    int nearest = 50;
    for (int quality = 51; quality < 100; quality++) {
        if (distance_at(quality) < distance_at(nearest)) nearest = quality;
    }
    distance_at(nearest);
    auto report = [&](const char* what, float ms) {
        printf("{\"who\":\"nvjpeg\",\"case\":\"%s-%s\",\"n\":%zu,\"ms\":%.4f,\"compressed_bytes\":%zu}\n", what,
               arguments[5], pixels, ms, size);
    };
    report("encode", median_ms(encode));

    std::vector<unsigned char> jpeg(size);
    check(nvjpegEncodeRetrieveBitstream(handle, encoder, jpeg.data(), &size, 0));
    check(cudaDeviceSynchronize());
    nvjpegJpegState_t state;
    nvjpegJpegDecoder_t decoder;
    nvjpegJpegStream_t stream;
    nvjpegDecodeParams_t output;
    nvjpegBufferPinned_t pinned;
    nvjpegBufferDevice_t on_device;
    check(nvjpegDecoderCreate(handle, NVJPEG_BACKEND_GPU_HYBRID, &decoder));
    check(nvjpegDecoderStateCreate(handle, decoder, &state));
    check(nvjpegJpegStreamCreate(handle, &stream));
    check(nvjpegDecodeParamsCreate(handle, &output));
    check(nvjpegDecodeParamsSetOutputFormat(output, NVJPEG_OUTPUT_YUV));
    check(nvjpegBufferPinnedCreate(handle, nullptr, &pinned));
    check(nvjpegBufferDeviceCreate(handle, nullptr, &on_device));
    check(nvjpegStateAttachPinnedBuffer(state, pinned));
    check(nvjpegStateAttachDeviceBuffer(state, on_device));
    check(nvjpegJpegStreamParse(handle, jpeg.data(), size, 0, 0, stream));
    report("decode", median_ms([&] { check(nvjpegDecodeJpeg(handle, decoder, state, stream, &image, output, 0)); }));
}
