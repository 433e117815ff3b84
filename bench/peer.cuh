// What the CUDA peers share: the inputs of `upsweep bench`, and its way of timing.
#pragma once

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <iterator>
#include <vector>

using u32 = uint32_t;

constexpr int REPEATS = 21;

void check(cudaError_t status) {
    if (status != cudaSuccess) {
        fprintf(stderr, "CUDA: %s\n", cudaGetErrorString(status));
        exit(1);
    }
}

// Zeros on the device.
template <typename T>
T* allocate(size_t count) {
    T* memory;
    check(cudaMalloc(&memory, count * sizeof(T)));
    check(cudaMemset(memory, 0, count * sizeof(T)));
    return memory;
}

template <typename T>
T* upload(const char* path) {
    std::ifstream file(path, std::ios::binary);
    std::vector<char> bytes(std::istreambuf_iterator<char>(file), {});
    auto* memory = allocate<char>(bytes.size());
    check(cudaMemcpy(memory, bytes.data(), bytes.size(), cudaMemcpyHostToDevice));
    return (T*)memory;
}

__device__ u32 hash(u32 index) {
    uint64_t z = (index + 1ull) * 0x9e3779b97f4a7c15ull;
    z = (z ^ (z >> 30)) * 0xbf58476d1ce4e5b9ull;
    return ((z ^ (z >> 27)) * 0x94d049bb133111ebull) >> 32;
}

// As in `upsweep bench`: 200 large copies, which keep the card at its full clock between short calls.
void copy_ballast() {
    constexpr size_t WORDS = 1 << 25;
    static u32* halves = allocate<u32>(2 * WORDS);
    for (int copy = 0; copy < 200; copy++) {
        check(cudaMemcpyAsync(halves + WORDS, halves, WORDS * sizeof(u32), cudaMemcpyDeviceToDevice));
    }
}

// The median of the last repeats of `call`, after a second of them.
template <typename Call>
float median_ms(Call call, bool is_short = true) {
    std::vector<cudaEvent_t> events(2 * REPEATS);
    for (auto& event : events) check(cudaEventCreate(&event));
    auto warm_until = std::chrono::steady_clock::now() + std::chrono::seconds(1);
    do {
        if (is_short) copy_ballast();
        for (int repeat = 0; repeat < REPEATS; repeat++) {
            check(cudaEventRecord(events[2 * repeat]));
            call();
            check(cudaEventRecord(events[2 * repeat + 1]));
        }
        check(cudaDeviceSynchronize());
    } while (std::chrono::steady_clock::now() < warm_until);

    std::vector<float> times(REPEATS);
    for (int repeat = 0; repeat < REPEATS; repeat++) {
        check(cudaEventElapsedTime(&times[repeat], events[2 * repeat], events[2 * repeat + 1]));
    }
    std::sort(times.begin(), times.end());
    for (auto& event : events) check(cudaEventDestroy(event));
    return times[REPEATS / 2];
}
