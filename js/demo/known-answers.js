// A case for each primitive, long enough to span many workgroups.

import * as plain from "./reference.js";

const { anyBits, below, depths, expectSame, gathered, scanned, segmentsOf, stableOrder } = plain;

const LEN = 100_003;
const OFFSETS = [0, 0, 1, 40, 3000, 3001, 60_000, LEN];

/** Each takes `upsweep.arrays`, and throws if an answer is wrong. */
export const KNOWN_ANSWERS = {
  async "Sort of floats"(arrays) {
    const keys = anyBits(Float32Array, LEN);
    expectSame(await arrays.sort(keys), gathered(keys, stableOrder(keys)));
  },
  async "Stable sort with values"(arrays) {
    const keys = below(Uint32Array, LEN, 1000);
    expectSame(await arrays.argsort(keys, { descending: true }), stableOrder(keys, true));
  },
  async "Sort of a few 64-bit keys"(arrays) {
    const keys = anyBits(BigInt64Array, 1500);
    expectSame(await arrays.sort(keys), keys.slice().sort());
  },
  async "Segmented sort"(arrays) {
    const keys = anyBits(Int32Array, LEN);
    expectSame(
      await arrays.segmentedSort(keys, OFFSETS),
      segmentsOf(keys, OFFSETS).flatMap((part) => [...part.sort()]),
    );
  },
  async "Top K"(arrays) {
    const keys = depths(LEN);
    expectSame((await arrays.topK(keys, 50)).indices, stableOrder(keys).slice(0, 50));
  },
  async Select(arrays) {
    const values = depths(LEN);
    expectSame(
      await arrays.select(values, { less: 30 }),
      values.filter((value) => value < 30),
    );
  },
  async Scan(arrays) {
    const values = anyBits(Uint32Array, LEN);
    expectSame(await arrays.scan(values), scanned(values));
  },
  async "Segmented scan"(arrays) {
    const values = below(Float32Array, LEN, 100);
    expectSame(
      await arrays.segmentedScan(values, OFFSETS),
      segmentsOf(values, OFFSETS).flatMap((part) => [...scanned(part)]),
    );
  },
  async Reduce(arrays) {
    const values = anyBits(Int32Array, LEN);
    expectSame(Int32Array.of(await arrays.reduce(values)), scanned(values).slice(-1));
  },
  async Histogram(arrays) {
    const samples = anyBits(Uint8Array, LEN);
    expectSame(
      await arrays.histogram(samples),
      plain.counted(samples, 256, (sample) => sample),
    );
  },
};
