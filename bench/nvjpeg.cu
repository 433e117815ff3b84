// nvJPEG on one raw I420 frame that is on the device, at the quality whose size is nearest to a given one.
// usage: nvjpeg FILE WIDTH HEIGHT BYTES SUFFIX
//
// The encoder's output stays on the device. The decoder's input must come from the host. One frame alone
// is decoded mostly there, so the time is a frame's share of a batch, on the faster back end.

#include <nvjpeg.h>

#include <cmath>

#include "peer.cuh"

constexpr int BATCH = 128;

void check(nvjpegStatus_t status) {
    if (status != NVJPEG_STATUS_SUCCESS) {
        fprintf(stderr, "nvJPEG: status %d\n", status);
        exit(1);
    }
}

int main(int count, char** arguments) {
    if (count != 6) return 2;
    size_t width = atoi(arguments[2]), height = atoi(arguments[3]), pixels = width * height;
    long wanted = atol(arguments[4]);

    auto* planes = upload<unsigned char>(arguments[1]);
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
    float fastest = INFINITY;
    for (auto backend : {NVJPEG_BACKEND_GPU_HYBRID, NVJPEG_BACKEND_HARDWARE}) {
        nvjpegHandle_t decoder;
        nvjpegJpegState_t state;
        // Not every card has the hardware.
        if (nvjpegCreateEx(backend, nullptr, nullptr, 0, &decoder) != NVJPEG_STATUS_SUCCESS) continue;
        check(nvjpegJpegStateCreate(decoder, &state));
        check(nvjpegDecodeBatchedInitialize(decoder, state, BATCH, 1, NVJPEG_OUTPUT_YUV));
        std::vector<const unsigned char*> inputs(BATCH, jpeg.data());
        std::vector<size_t> sizes(BATCH, size);
        std::vector<nvjpegImage_t> outputs(BATCH, image);
        auto decode = [&] { check(nvjpegDecodeBatched(decoder, state, inputs.data(), sizes.data(), outputs.data(), 0)); };
        fastest = std::min(fastest, median_ms(decode) / BATCH);
    }
    report("decode", fastest);
}
