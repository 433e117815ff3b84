// The shipped types accept a user's code, and refuse mistakes in it.

import { type Sort, Upsweep } from "upsweep";
import { Codec } from "upsweep/codec";

export async function use(device: GPUDevice, pass: GPUComputePassEncoder, keys: GPUBuffer): Promise<Float32Array> {
  const upsweep = await Upsweep.create(device);
  const sort: Sort = await upsweep.sort({ key: "f32", value: "u32", capacity: 8, descending: true });
  sort.record(pass, { keys, values: { buffer: keys, offset: 256 }, len: 3 });
  // @ts-expect-error: there is no such type.
  await upsweep.sort({ key: "float", capacity: 8 });
  // @ts-expect-error: the keys are missing.
  sort.record(pass, { values: keys });

  const codec = await Codec.create(upsweep);
  const decode = await codec.decode({ stream: codec.stream({ width: 8, height: 8 }), texture: "rgba8unorm" });
  // @ts-expect-error: the codec needs an encoder.
  decode.record(pass, { coded: keys, lost: keys, texture: {} as GPUTexture });
  return upsweep.arrays.sort(Float32Array.of(2, 1));
}
