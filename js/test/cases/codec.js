// The second entry point. `files` holds what the Rust library wrote.

import { Codec } from "upsweep/codec";

import { anyBits, expectSame } from "../../demo/reference.js";
import { expect, expectError } from "./tools.js";

const SIZE = [128, 70];

/** Smooth ramps with a little noise, and no transparency. */
function picture() {
  return anyBits(Uint8Array, 4 * SIZE[0] * SIZE[1]).map((noise, at) => {
    const [x, y] = [(at >> 2) % SIZE[0], Math.floor((at >> 2) / SIZE[0])];
    return [x + (noise % 4), 3 * y, 200 - x, 255][at % 4];
  });
}

function psnr(found, expected) {
  return (
    10 * Math.log10(255 ** 2 / (found.reduce((sum, own, at) => sum + (own - expected[at]) ** 2, 0) / found.length))
  );
}

/** Gives the functions that take pixels to a coded frame, and one back to pixels. The decoder knows only the stream's bytes. */
async function bothWays(codec, tools, stream, format) {
  const [encode, decode] = await Promise.all([
    codec.encode({ stream, texture: format }),
    codec.decode({ stream: codec.stream(stream.bytes), texture: format }),
  ]);
  return [
    async (pixels, rate, number, requests) => {
      const [output, words] = [stream.maxCodedLen, 4].map((bytes) => tools.buffer(new Uint8Array(bytes)));
      const texture = tools.texture(format, SIZE, pixels);
      tools.submit((encoder) => encode.record(encoder, { texture, rate, number, output, words, ...requests }));
      return (await tools.read(output, Uint8Array)).slice(0, 4 * (await tools.read(words, Uint32Array))[0]);
    },
    async (coded) => {
      const [texture, lost] = [tools.texture(format, SIZE), tools.buffer(new Uint32Array(stream.packetCount))];
      tools.submit((encoder) => decode.record(encoder, { coded: tools.buffer(coded), texture, lost }));
      return { pixels: await tools.readTexture(texture), lost: await tools.read(lost, Uint32Array) };
    },
  ];
}

export default {
  async "a texture comes back through packets, lossless, capped and with one lost"(upsweep, tools) {
    const [codec, pixels] = [await Codec.create(upsweep), picture()];
    const stream = codec.stream({ width: SIZE[0], height: SIZE[1], layout: "rgba", tilesPerPacket: 8 });
    const [encode, decode] = await bothWays(codec, tools, stream, "bgra8unorm");
    const assembler = stream.assembler();

    const packets = stream.packets(await encode(pixels, { lossless: true }, 0));
    const [whole] = packets.reverse().flatMap((packet) => assembler.push(packet));
    expectSame((await decode(whole.coded)).pixels, pixels);

    const capped = await encode(pixels, { maxBytes: 2000 }, 1);
    expect(capped.length <= 2000 && capped.length > 1500, `${capped.length} bytes under a cap of 2000`);
    const quality = psnr((await decode(capped)).pixels, pixels);
    expect(quality > 38, `a PSNR of ${quality}`);

    stream.packets(capped).forEach((packet, index) => index !== 2 && assembler.push(packet));
    const [{ number, missing, coded }] = assembler.flush();
    expect(number === 1 && missing === 1, `frame ${number} lacks ${missing}`);
    const { lost } = await decode(coded);
    expectSame(
      lost,
      lost.map((_, index) => index === 2),
    );
  },

  async "a still texture costs little with a refresh, and its losses are mended"(upsweep, tools) {
    const [codec, pixels] = [await Codec.create(upsweep), picture()];
    const stream = codec.stream({ width: SIZE[0], height: SIZE[1], refresh: 600, tilesPerPacket: 8 });
    const [encode, decode] = await bothWays(codec, tools, stream, "rgba8unorm");
    const [assembler, rate] = [stream.assembler(), { quality: 90, maxBytes: 9000 }];

    const first = await encode(pixels, rate, 0);
    stream.packets(first).forEach((packet, index) => index !== 2 && assembler.push(packet));
    const [{ coded }] = assembler.flush();
    const packets = stream.lostPackets(coded);
    expectSame(packets, [2]);
    expectSame((await decode(coded)).lost, [0, 0, 1, 0, 0]);

    const still = await encode(pixels, rate, 1);
    expect(still.length === stream.minCodedLen, `${still.length} bytes for a still frame`);
    expectSame((await decode(still)).lost, [0, 0, 2, 0, 0]);

    const mended = await encode(pixels, rate, 2, { losses: [{ number: 0, packets }] });
    expectSame((await decode(mended)).lost, [0, 0, 0, 0, 0]);
    const key = await encode(pixels, rate, 3, { keyFrame: true });
    expect(key.length === first.length && mended.length < first.length / 2, `${key.length} and ${mended.length} bytes`);
  },

  async "linear light comes back through HDR10, with its metadata"(upsweep, tools) {
    const [codec, mastering] = [await Codec.create(upsweep), { red: [34000, 16000], maxContentLight: 1000 }];
    const stream = codec.stream({ width: SIZE[0], height: SIZE[1], hdr: true, mastering });
    const kept = codec.stream(stream.bytes);
    expect(kept.depth === 10 && kept.mastering.red[1] === 16000 && kept.mastering.maxContentLight === 1000, "metadata");

    // The bits of 8, 2, 0.5 and 1 as half floats. A step of those is about a thousandth.
    const halves = Uint16Array.from(
      { length: 4 * SIZE[0] * SIZE[1] },
      (_, at) => [0x4800, 0x4000, 0x3800, 0x3c00][at % 4],
    );
    const [encode, decode] = await bothWays(codec, tools, stream, "rgba16float");
    const { pixels } = await decode(await encode(halves, { quality: 95 }, 0));
    const worst = new Uint16Array(pixels.buffer).reduce(
      (most, own, at) => Math.max(most, Math.abs(own - halves[at])),
      0,
    );
    expect(worst < 100, `off by ${worst} steps`);
  },

  async "files of each version decompress, and damaged ones name their fault"(upsweep, _, __, files) {
    const codec = await Codec.create(upsweep);
    for (const { file, content } of files) {
      expectSame(await codec.decompressBytes(Uint8Array.from(file)), content);
    }
    const file = Uint8Array.from(files[0].file);
    await expectError("checksum", () =>
      codec.decompressBytes(file.map((byte, at) => byte ^ (at === file.length >> 1))),
    );
    await expectError("truncated", () => codec.decompressBytes(file.subarray(0, -8)));
    await expectError("not a file compressed by upsweep", () => codec.decompressBytes(new Uint8Array(64)));
    await expectError("must be a Uint8Array", () => codec.decompressBytes(file.buffer));
  },

  async "the codec's mistakes name their cause"(upsweep, tools) {
    const codec = await Codec.create(upsweep);
    const stream = codec.stream({ width: SIZE[0], height: SIZE[1], layout: "rgba" });
    await expectError("invalid height: it is missing", () => codec.stream({ width: 8 }));
    await expectError("header is corrupt", () => codec.stream(stream.bytes.with(20, 99)));
    await expectError('"r8unorm" is none of', () => codec.encode({ stream, texture: "r8unorm" }));
    await expectError("the transfer PQ", () => codec.encode({ stream, texture: "rgba16float" }));
    await expectError("no visual tune", () => codec.stream({ width: 8, height: 8, format: 1, tune: "visual" }));
    const encode = await codec.encode({ stream, texture: "bgra8unorm" });
    const [output, words] = [8, 4].map((bytes) => tools.buffer(new Uint8Array(bytes)));
    const [encoder, args] = [
      upsweep.device.createCommandEncoder(),
      { texture: tools.texture("bgra8unorm", SIZE), number: 0, output, words },
    ];
    await expectError("`output` has 2 elements", () => encode.record(encoder, args));
    await expectError("outside 1 to 100", () => encode.record(encoder, { ...args, rate: { quality: 0 } }));
    await expectError("but the plan is for 128x70", () =>
      encode.record(encoder, { ...args, texture: tools.texture("bgra8unorm", [8, 8]) }),
    );
    await expectError("not into a pass", () => encode.record(encoder.beginComputePass(), args));
  },
};
