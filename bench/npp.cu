// NPP on one raw plane of bytes that is on the device. Of a case's lines, the fastest counts.
// usage: npp FILE CASE
#include <npp.h>

#include <string>

#include "peer.cuh"

void check(NppStatus status) {
    if (status < NPP_SUCCESS) {
        fprintf(stderr, "NPP: status %d\n", status);
        exit(1);
    }
}

NppStreamContext context() {
    cudaDeviceProp card;
    check(cudaGetDeviceProperties(&card, 0));
    return {0, 0, card.multiProcessorCount, card.maxThreadsPerMultiProcessor, card.maxThreadsPerBlock,
            card.sharedMemPerBlock, card.major, card.minor, 0};
}

int main(int count, char** arguments) {
    if (count != 3) return 2;
    std::string name = arguments[2];
    bool matches = name.rfind("match-", 0) == 0;
    NppiSize size = matches ? NppiSize{1920, 1080} : NppiSize{3840, 2160};
    auto* picture = upload<Npp8u>(arguments[1]);
    auto* output = allocate<float>(size.width * size.height);
    auto stream = context();
    auto report = [&](auto call) {
        printf("{\"who\":\"npp\",\"case\":\"%s\",\"n\":%d,\"ms\":%.4f}\n", name.c_str(), size.width * size.height,
               median_ms([&] { check(call()); }));
    };

    if (!matches) {
        NppiSize half = {size.width / 2, size.height / 2};
        auto filter = name == "resize-area" ? NPPI_INTER_SUPER : NPPI_INTER_LANCZOS;
        report([&] {
            return nppiResize_8u_C1R_Ctx(picture, size.width, size, {0, 0, size.width, size.height}, (Npp8u*)output,
                                         half.width, half, {0, 0, half.width, half.height}, filter, stream);
        });
        return 0;
    }
    int side = atoi(name.c_str() + 6), pitch = (size.width - side + 1) * sizeof(float);
    auto* middle = picture + (size.height - side) / 2 * size.width + (size.width - side) / 2;
    size_t bytes, more_bytes;
    check(nppiValidNormLevelGetBufferHostSize_8u32f_C1R_Ctx(size, &bytes, stream));
    check(nppiCrossCorrValid_NormLevel_GetAdvancedScratchBufferSize(size, {side, side}, sizeof(float), 1, &more_bytes));
    auto *scratch = allocate<Npp8u>(bytes), *more_scratch = allocate<Npp8u>(more_bytes);
    report([&] {
        return nppiCrossCorrValid_NormLevel_8u32f_C1R_Ctx(picture, size.width, size, middle, size.width, {side, side},
                                                          output, pitch, scratch, stream);
    });
    report([&] {
        return nppiCrossCorrValid_NormLevelAdvanced_8u32f_C1R_Ctx(picture, size.width, size, middle, size.width,
                                                                  {side, side}, output, pitch, scratch, more_scratch, stream);
    });
}
