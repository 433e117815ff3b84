// Each mistake gets an error that names its cause, and none reaches WebGPU's own validation.

import { Upsweep } from "upsweep";

import { expectError } from "./tools.js";

export default {
  async "bad options reject"(upsweep) {
    const sort = { key: "f32", capacity: 8 };
    const own = { type: "u32", capacity: 8, identity: Uint32Array.of(0) };
    for (const [text, build] of [
      ["needs a GPUDevice", () => Upsweep.create(undefined)],
      ["invalid key: it is missing", () => upsweep.sort()],
      ['"float" is none of u8', () => upsweep.sort({ ...sort, key: "float" })],
      ["invalid capacity: it is missing", () => upsweep.sort({ key: "f32" })],
      ...[-1, 1.5, NaN, 2 ** 40].map((capacity) => [
        "capacity: it must be a whole number",
        () => upsweep.sort({ ...sort, capacity }),
      ]),
      ["above the", () => upsweep.sort({ ...sort, capacity: 2 ** 31 })],
      ["`decending` has no use here", () => upsweep.sort({ ...sort, decending: true })],
      ["invalid value: it has 6 bytes", () => upsweep.sort({ ...sort, value: 6 })],
      ["splats: invalid bits", () => upsweep.sort({ ...sort, bits: [8, 40], label: "splats" })],
      ["cannot add f64", () => upsweep.scan({ type: "f64", capacity: 8 })],
      ["is inverted", () => upsweep.histogram({ type: "f32", capacity: 8, bins: { count: 2, range: [1, 0] } })],
      [
        "line 2, column",
        () => upsweep.scanWith({ ...own, wgsl: "fn combine(a: u32, b: u32) -> u32 {\nreturn a + c; }" }),
      ],
      ["`identity` must be a typed array", () => upsweep.scanWith({ ...own, wgsl: "", identity: 0 })],
      [
        "third parameter",
        () =>
          upsweep.selectWith({
            type: 4,
            capacity: 8,
            wgsl: "fn keep(a: u32, b: u32, c: u32) -> bool { return true; }",
          }),
      ],
      ["`keys` must be a typed array", () => upsweep.arrays.sort([2, 1])],
      ["`values` has 1", () => upsweep.arrays.sortPairs(new Float32Array(2), new Uint32Array(1))],
      ["`offsets` must rise", () => upsweep.arrays.segmentedSort(new Float32Array(4), [0, 3, 2, 4])],
      ["u32 can hold, not 1.5", () => upsweep.arrays.select(new Uint32Array(4), { less: 1.5 })],
    ]) {
      await expectError(text, build);
    }
  },

  async "bad arguments throw, and leave the encoder usable"(upsweep, tools) {
    const sort = await upsweep.sort({ key: "f32", value: "u32", capacity: 8 });
    const wgsl = "@group(1) @binding(0) var<uniform> least: vec4u; fn keep(a: u32) -> bool { return a > least.x; }";
    const select = await upsweep.selectWith({ type: "u32", capacity: 8, wgsl });
    const [keys, values, long, count] = [8, 8, 16, 1].map((len) => tools.buffer(new Uint32Array(len)));
    const uniform = tools.buffer(new Uint32Array(8), GPUBufferUsage.UNIFORM);
    const encoder = upsweep.device.createCommandEncoder();
    for (const [text, args] of [
      ["invalid keys: it is missing", undefined],
      ["invalid values: it is missing", { keys }],
      ["`keys` cannot be a typed array", { keys: new Float32Array(8), values }],
      ["invalid keys: it must be a GPUBuffer", { keys: 3, values }],
      ["`keys` was created without the STORAGE usage", { keys: uniform, values }],
      ["its buffer has 32 bytes", { keys: { buffer: keys, offset: 4, size: 32 }, values }],
      ["offset of 2 is not a multiple of 4", { keys: { buffer: keys, offset: 2 }, values }],
      ["`keys` has 8 elements, but `values` has 16", { keys, values: long }],
      ["above the plan's capacity of 8", { keys: long, values, len: 9 }],
      ["invalid len: it must be a whole number", { keys, values, len: -1 }],
      ["`values` overlaps `keys`", { keys, values: keys }],
      ["share a 256-byte block", { keys: { buffer: long, size: 32 }, values: { buffer: long, offset: 32 } }],
      ["`length` has no use here", { keys, values, length: 3 }],
    ]) {
      await expectError(text, () => sort.record(encoder, args));
    }
    for (const [text, least] of [
      ["`least` needs a buffer", undefined],
      ["without the UNIFORM usage", long],
      ["`least` needs 16 to 65536 bytes, not 4", Uint32Array.of(1)],
      ["offset of 16", { buffer: uniform, offset: 16 }],
    ]) {
      await expectError(text, () =>
        select.record(encoder, { input: keys, output: values, count, arguments: { least } }),
      );
    }
    await expectError("records into a GPUCommandEncoder", () => sort.record(upsweep.device, { keys, values }));
    upsweep.device.queue.submit([encoder.finish()]);
    sort.destroy();
    sort.destroy();
    await expectError("has been destroyed", () => sort.record(encoder, { keys, values }));
  },

  async "a lost device rejects"(_, __, requestDevice) {
    const device = await requestDevice();
    const upsweep = await Upsweep.create(device);
    const sort = await upsweep.sort({ key: "u32", capacity: 8 });
    const underWay = expectError("was lost", () => upsweep.arrays.sort(new Uint32Array(8)));
    device.destroy();
    await expectError("was lost", () => upsweep.sort({ key: "u32", capacity: 8 }));
    await underWay;
    await expectError("was lost", () => Upsweep.create(device));
    await expectError("was lost", () => sort.record(device.createCommandEncoder(), {}));
  },
};
