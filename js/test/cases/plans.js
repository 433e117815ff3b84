// Each plan, against plain loops, on slices that lie between guards.

import {
  anyBits,
  below,
  counted,
  depths,
  expectSame,
  gathered,
  scanned,
  segmentsOf,
  stableOrder,
} from "../../demo/reference.js";
import { expect } from "./tools.js";

const CAPACITY = 70_001;
const OFFSETS = Uint32Array.of(0, 0, 5, 700, 701, 20_000);

const placesOf = (array, keep) => Array.from(array, (_, at) => at).filter((at) => keep(array[at], at));

export default {
  async "one sort is recorded at many lengths into one pass"(upsweep, tools) {
    const sort = await upsweep.sort({ key: "f32", value: "u32", capacity: CAPACITY, descending: true });
    const lens = [0, 1, 3072, 3073, CAPACITY, ...[0, 200, 12_345].map((len) => [len]), [2 ** 32 - 1], undefined];
    const turns = lens.map((len, seed) => {
      const [keys, values] = [anyBits(Float32Array, CAPACITY, seed), anyBits(Uint32Array, CAPACITY, 77)];
      const args = {
        keys: tools.placed(keys),
        values: tools.placed(values),
        len: Array.isArray(len) ? tools.word(len[0]) : len,
      };
      return { keys, values, args, order: stableOrder(keys.subarray(0, Number(len ?? CAPACITY)), true) };
    });
    tools.submitPass((pass) => turns.forEach(({ args }) => sort.record(pass, args)));
    for (const { keys, values, args, order } of turns) {
      await args.keys.expect(gathered(keys, order));
      await args.values.expect(gathered(values, order));
    }
    expect(
      sort.scratchBytes > 8 * CAPACITY && sort.scratchBytes < 12 * CAPACITY,
      `${sort.scratchBytes} bytes of scratch`,
    );
  },

  async "a sort by some bits moves wide values into other buffers"(upsweep, tools) {
    const sort = await upsweep.sort({ key: "u16", value: 12, bits: [8, 16], capacity: 9001 });
    const [keys, values] = [anyBits(Uint16Array, 9001), anyBits(Uint32Array, 3 * 9001)];
    const inputs = { keys: tools.placed(keys), values: tools.placed(values) };
    const [sortedKeys, sortedValues] = [tools.blank(Uint16Array, 9001), tools.blank(Uint32Array, 3 * 9001)];
    tools.submit((encoder) => sort.record(encoder, { ...inputs, sortedKeys, sortedValues }));
    const order = stableOrder(keys.map((key) => key >> 8));
    await sortedKeys.expect(gathered(keys, order));
    await sortedValues.expect([...order].flatMap((at) => [...values.subarray(3 * at, 3 * at + 3)]));
    await inputs.keys.expect([]);
  },

  async "a selection's count sizes a sort and a draw"(upsweep, tools) {
    const [select, sort, indirectArgs] = await Promise.all([
      upsweep.select({ type: "f32", capacity: CAPACITY }),
      upsweep.sort({ key: "f32", value: "u32", capacity: CAPACITY }),
      upsweep.indirectArgs({ capacity: CAPACITY }),
    ]);
    const all = depths(CAPACITY);
    const [input, keys, values] = [
      tools.placed(all),
      tools.blank(Float32Array, CAPACITY),
      tools.blank(Uint32Array, CAPACITY),
    ];
    const [count, draw, dispatch] = [1, 4, 3].map((len) => tools.blank(Uint32Array, len));
    const keep = { tested: input, predicate: { greater: 1, lessOrEqual: 60.5 } };
    tools.submit((encoder) => {
      select.record(encoder, { input, keep, output: keys, count });
      select.record(encoder, { keep, indices: values, count });
      sort.record(encoder, { keys, values, len: count });
      indirectArgs.record(encoder, { count, args: draw, indirect: "drawInstances", vertices: 6 });
      indirectArgs.record(encoder, { count, args: dispatch, indirect: "dispatch", perWorkgroup: 64 });
    });
    const visible = stableOrder(all).filter((at) => all[at] > 1 && all[at] <= 60.5);
    await values.expect(visible);
    await draw.expect([6, visible.length, 0, 0]);
    await dispatch.expect([Math.ceil(visible.length / 64), 1, 1]);
  },

  async "records are partitioned by a mask of bytes, and by 64-bit bounds"(upsweep, tools) {
    const select = await upsweep.select({ type: 8, capacity: 9001 });
    const [records, mask] = [anyBits(BigInt64Array, 9001), below(Uint8Array, 9001, 3)];
    const input = tools.placed(records);
    for (const [keep, passes] of [
      [{ mask: tools.buffer(mask), type: "u8" }, (_, at) => mask[at] > 0],
      [{ tested: input, type: "i64", predicate: { less: 2n ** 61n + 1n, not: true } }, (record) => record > 2n ** 61n],
    ]) {
      const [output, rest, count] = [tools.blank(BigInt64Array, 9001), tools.blank(BigInt64Array, 9001), tools.word(0)];
      tools.submit((encoder) => select.record(encoder, { input, keep, output, rest, count }));
      await output.expect(records.filter(passes));
      await rest.expect(records.filter((record, at) => !passes(record, at)));
    }
  },

  async "scans run in place, with a total"(upsweep, tools) {
    for (const [type, Type, zero] of [
      ["u32", Uint32Array, 0],
      ["u64", BigUint64Array, 0n],
    ]) {
      const scan = await upsweep.scan({ type, exclusive: true, capacity: CAPACITY });
      const values = anyBits(Type, CAPACITY);
      const [input, total, sums] = [tools.placed(values), tools.blank(Type, 1), scanned(values.subarray(0, 50_000))];
      tools.submit((encoder) => scan.record(encoder, { input, output: input, total, len: tools.word(50_000) }));
      await input.expect([zero, ...sums.subarray(0, -1)]);
      await total.expect(sums.slice(-1));
    }
  },

  async "reductions give wide sums, indices and 16-bit floats"(upsweep, tools) {
    const values = anyBits(Int32Array, CAPACITY);
    // These are 1, -2.5 and 0.5.
    const halves = Uint16Array.of(0x3c00, 0xc100, 0x3800);
    for (const [options, input, expected] of [
      [
        { type: "i32", op: "wideSum" },
        values,
        BigInt64Array.of(values.reduce((sum, value) => sum + BigInt(value), 0n)),
      ],
      [{ type: "i32", op: "argmax" }, values, stableOrder(values, true).slice(0, 1)],
      [{ type: "f64", op: "min" }, Float64Array.of(2, -1e300, 7), Float64Array.of(-1e300)],
      [{ type: "f16" }, halves, Uint16Array.of(0xbc00)],
    ]) {
      const [reduce, output] = [
        await upsweep.reduce({ ...options, capacity: CAPACITY }),
        tools.blank(expected.constructor, 1),
      ];
      tools.submit((encoder) => reduce.record(encoder, { input: tools.placed(input), output }));
      await output.expect(expected);
    }
  },

  async "segments are sorted and reduced, with their number on the GPU"(upsweep, tools) {
    const [sort, reduce] = await Promise.all([
      upsweep.segmentedSort({ key: "f32", value: "u32", capacity: 20_000 }),
      upsweep.segmentedReduce({ type: "f32", op: "max", capacity: 20_000 }),
    ]);
    const [all, places] = [depths(20_000), Uint32Array.from({ length: 20_000 }, (_, at) => at)];
    const [keys, values, output] = [tools.placed(all), tools.placed(places), tools.blank(Float32Array, 5)];
    const offsets = tools.placed(OFFSETS);
    tools.submit((encoder) => {
      sort.record(encoder, { keys, values, offsets });
      reduce.record(encoder, { input: keys, output, offsets, segments: tools.word(4) });
    });
    const parts = segmentsOf(all, OFFSETS);
    await values.expect(parts.flatMap((part, at) => [...stableOrder(part)].map((place) => OFFSETS[at] + place)));
    await output.expect(parts.slice(0, 4).map((part) => Math.max(...part)));
  },

  async "the top keys of each row"(upsweep, tools) {
    const topK = await upsweep.topK({ key: "f32", top: 7, rows: 3001, descending: true, capacity: 5 * 3001 });
    const [all, output, indices] = [depths(5 * 3001), tools.blank(Float32Array, 35), tools.blank(Uint32Array, 35)];
    tools.submit((encoder) => topK.record(encoder, { keys: tools.placed(all), output, indices }));
    const rows = segmentsOf(
      all,
      [0, 1, 2, 3, 4, 5].map((row) => row * 3001),
    );
    await indices.expect(rows.flatMap((row) => [...stableOrder(row, true).slice(0, 7)]));
    await output.expect(rows.flatMap((row) => [...row.sort().reverse().slice(0, 7)]));
  },

  async "histograms take edges, channels, and the range of their samples"(upsweep, tools) {
    const samples = depths(30_000);
    const [edged, spanning] = await Promise.all([
      upsweep.histogram({ type: "f32", bins: { edges: [-Infinity, 1, 50, Infinity] }, channels: 2, capacity: 30_000 }),
      upsweep.histogram({ type: "f32", bins: { count: 1 }, capacity: 30_000 }),
    ]);
    const [input, counts, all, range] = [
      tools.placed(samples),
      tools.blank(Uint32Array, 6),
      tools.word(0),
      tools.blank(Float32Array, 2),
    ];
    tools.submit((encoder) => {
      edged.record(encoder, { input, counts });
      spanning.record(encoder, { input, counts: all, range });
    });
    await counts.expect(counted(samples, 6, (sample, at) => 3 * (at % 2) + (sample >= 1) + (sample >= 50)));
    await all.expect([30_000]);
    await range.expect([Math.min(...samples), Math.max(...samples)]);
  },

  async "textures and their views are counted and reduced"(upsweep, tools) {
    const texture = "fn transform(texel: vec4f) -> f32 { return round(texel.g * 255.0); }";
    const [histogram, reduce] = await Promise.all([
      upsweep.histogram({
        type: "f32",
        texture,
        bins: { count: 4, range: [64, 192], clamped: true },
        percentiles: [0, 100],
      }),
      upsweep.reduce({ type: "f32", texture }),
    ]);
    const texels = anyBits(Uint8Array, 4 * 301 * 97);
    const [picture, greens] = [tools.texture("rgba8unorm", [301, 97], texels), texels.filter((_, at) => at % 4 === 1)];
    for (const texture of [picture, picture.createView()]) {
      const [counts, percentiles, output] = [
        tools.blank(Uint32Array, 4),
        tools.blank(Float32Array, 2),
        tools.blank(Float32Array, 1),
      ];
      tools.submitPass((pass) => {
        histogram.record(pass, { texture, counts, percentiles });
        reduce.record(pass, { texture, output });
      });
      await counts.expect(counted(greens, 4, (green) => Math.min(Math.max((green >> 5) - 2, 0), 3)));
      await percentiles.expect([64, 192]);
      await output.expect([greens.reduce((sum, green) => sum + green, 0)]);
    }
  },

  async "an own operator need not commute"(upsweep, tools) {
    // A value is the map x -> a x + b, and combining composes two.
    const wgsl = `
      fn transform(word: u32, index: u32) -> vec2u { return vec2(word | 1u, index); }
      fn combine(f: vec2u, g: vec2u) -> vec2u { return vec2(f.x * g.x, f.y * g.x + g.y); }`;
    const options = { type: "u32", wgsl, identity: Uint32Array.of(1, 0), capacity: 20_000 };
    const plans = await Promise.all(
      ["scanWith", "reduceWith", "segmentedReduce"].map((name) => upsweep[name](options)),
    );
    const words = anyBits(Uint32Array, 20_000);
    const [input, outputs] = [tools.placed(words), [40_000, 2, 10].map((len) => tools.blank(Uint32Array, len))];
    tools.submit((encoder) => {
      plans[0].record(encoder, { input, output: outputs[0] });
      plans[1].record(encoder, { input, output: outputs[1] });
      plans[2].record(encoder, { input, output: outputs[2], offsets: tools.buffer(OFFSETS) });
    });
    const maps = Array.from(words, (word, at) => [word | 1, at]);
    const compose = (f, g) => [Math.imul(f[0], g[0]), Math.imul(f[1], g[0]) + g[1]];
    await outputs[0].expect(scanned(maps, compose).flat());
    await outputs[1].expect(maps.reduce(compose));
    await outputs[2].expect(segmentsOf(maps, OFFSETS).flatMap((part) => part.reduce(compose, [1, 0])));
  },

  async "the variables of own WGSL may differ in each recording"(upsweep, tools) {
    const wgsl = `
      @group(1) @binding(0) var<uniform> nearest: f32;
      @group(1) @binding(3) var<storage, read> hidden: array<u32>;
      fn keep(point: vec2f, index: u32) -> bool { return point.y > nearest && hidden[index] == 0u; }
      fn key(point: vec2f) -> f32 { return point.y; }`;
    const options = { type: 8, wgsl, capacity: 9001 };
    const [sort, select] = await Promise.all([upsweep.sortBy({ ...options, key: "f32" }), upsweep.selectWith(options)]);
    const [points, hidden] = [depths(2 * 9001), below(Uint32Array, 9001, 2)];
    const [records, ys] = [tools.placed(points), points.filter((_, at) => at % 2 === 1)];
    const turns = [10, 80].map((nearest) => ({
      nearest,
      sorted: tools.blank(Uint32Array, 9001),
      kept: tools.blank(Uint32Array, 9001),
    }));
    tools.submitPass((pass) => {
      for (const { nearest, sorted, kept } of turns) {
        const [bytes, count] = [Float32Array.of(nearest), tools.word(0)];
        const uniform = tools.buffer(bytes, GPUBufferUsage.UNIFORM);
        sort.record(pass, {
          records,
          indices: sorted,
          count,
          arguments: { nearest: bytes, hidden: tools.buffer(hidden) },
        });
        select.record(pass, { input: records, indices: kept, count, arguments: { nearest: uniform, hidden } });
      }
    });
    for (const { nearest, sorted, kept } of turns) {
      const places = placesOf(ys, (y, at) => y > nearest && hidden[at] === 0);
      await kept.expect(places);
      await sorted.expect(places.sort((a, b) => ys[a] - ys[b]));
    }
  },

  async "recording again makes nothing, and never submits"(upsweep, tools) {
    const [sort, keys] = [await upsweep.sort({ key: "u32", capacity: CAPACITY }), tools.blank(Uint32Array, CAPACITY)];
    const { device } = upsweep;
    const watched = [
      [device, "createBindGroup"],
      [device, "createBuffer"],
      [device.queue, "submit"],
      [device.queue, "writeBuffer"],
    ];
    tools.submit((encoder) => {
      sort.record(encoder, { keys });
      for (const [owner, value] of watched) {
        Object.defineProperty(owner, value, { configurable: true, value: () => expect(false, `it called ${value}`) });
      }
      try {
        sort.record(encoder, { keys: { ...keys } });
      } finally {
        watched.forEach(([owner, method]) => delete owner[method]);
      }
    });
    await keys.expect(anyBits(Uint32Array, CAPACITY, 98).sort());
  },

  async "the helpers take empty arrays, views and narrow types"({ arrays }) {
    const none = new Float32Array();
    for (const result of [
      arrays.sort(none),
      arrays.argsort(none),
      arrays.scan(none),
      arrays.select(none, { less: 1 }),
    ]) {
      expectSame(await result, []);
    }
    expectSame((await arrays.topK(none, 3)).keys, []);
    expectSame(await arrays.segmentedSort(none, [0]), []);
    expectSame(await arrays.segmentedReduce(none, [0, 0], "min"), [Infinity]);
    expectSame(await arrays.histogram(none, { bins: { count: 2, range: [0, 1] } }), [0, 0]);
    expect((await arrays.reduce(BigInt64Array.of(2n ** 60n, 1n))) === 2n ** 60n + 1n, "a sum of 64 bits");

    const keys = Int16Array.of(9, 3, -1, 2, 9).subarray(1, 4);
    const pairs = await arrays.sortPairs(keys, Float64Array.of(0.1, 0.2, 0.3));
    expectSame(pairs.keys, [-1, 2, 3]);
    expectSame(pairs.values, [0.2, 0.3, 0.1]);
    expectSame(keys, [3, -1, 2]);
    expectSame((await arrays.topK(keys, 9, { descending: true })).keys, [3, 2, -1]);
    expectSame(await arrays.select(Int32Array.of(4, 5, 6), Uint8Array.of(1, 0, 1)), [4, 6]);
  },
};
