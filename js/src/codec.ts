// The second entry point: the video codec, and the decompression of `.upz` files.

import * as bindings from "../wasm/codec.js";
import { toJson } from "./fields.js";
import { Job } from "./job.js";
import { Player } from "./plan.js";
import { loader } from "./planner.js";
import { checkedBytes, type Stream, streamOf, type StreamOptions } from "./stream.js";
import type { Binding, Capacity, Len, Plan, PlanOptions } from "./types.js";
import type { Upsweep } from "./upsweep.js";
import { checkTextureUsage, has, isEncoder, isTexture } from "./webgpu.js";

export type { Assembled, Assembler, Layout, Mastering, Stream, StreamOptions } from "./stream.js";

const load = loader(() => Promise.resolve(bindings), new URL("../wasm/codec_bg.wasm", import.meta.url));

/** No stream's stored form is longer, so a whole file need not be copied to read it. */
const MOST_STREAM_BYTES = 1024;

export interface EncodeOptions extends PlanOptions {
  stream: Stream;
  /**
   * `rgba8unorm` or `bgra8unorm`, sRGB or not, `rgba8uint`, `rgb10a2unorm`, `rgb10a2uint` or `rgba16uint`.
   * A stream with `hdr` also takes `rgba16float`, in linear light.
   */
  texture: GPUTextureFormat;
  /** The cd/m² of a value of 1 in `rgba16float`. The default is 80. */
  white?: number;
  /** The primaries of `rgba16float`. The default is `bt709`. */
  primaries?: "bt709" | "bt2020" | "p3";
}

export interface DecodeOptions extends EncodeOptions {
  /** What becomes of lost areas. The default is to interpolate. `keep` leaves what this plan last decoded there. */
  concealment?: "interpolate" | "keep";
}

/** A quality from 1 to 100, a cap on the frame's size, both, or no loss. The default is a quality of 80. */
export type Rate = { quality: number; maxBytes?: number } | { maxBytes: number } | { lossless: true };

/** What a receiver lacked of a frame. */
export interface Loss {
  number: number;
  /** As `Stream.lostPackets` gives them. */
  packets: number[];
}

/** A texture is copied, which cannot happen within a pass. */
type TexturePlan<Arguments> = Plan<Arguments & { texture: GPUTexture }, GPUCommandEncoder>;

/** The texture needs the usage `COPY_SRC`. */
export type Encode = TexturePlan<{
  rate?: Rate;
  /** Number the frames in turn, so that a decoder can tell their packets apart. */
  number: number;
  /** With a `refresh`, this frame mends all that these have spoilt. One from over 16 frames before takes a key frame. */
  losses?: Loss[];
  /** With a `refresh`, whether to code this frame by itself, as for a receiver that has just joined. */
  keyFrame?: boolean;
  /** It gets the coded frame, and needs the stream's `maxCodedLen` bytes, or those of a cap. */
  output: Binding;
  /** It gets the coded frame's length in words of 4 bytes. */
  words: Binding;
}>;

/** The texture needs the usage `COPY_DST`. */
export type Decode = TexturePlan<{
  coded: Binding;
  /** It gets a `u32` for each packet: 1 if that was lost, 2 if it is predicted from anything lost, or else 0. */
  lost: Binding;
}>;

export type Decompress = Plan<{
  input: Binding;
  output: Binding;
  /** It gets two `u32`: the bytes of content, or 0 after a fault; and 0 unless there was one. See `Codec.checkReport`. */
  report: Binding;
  /** The file's exact length, in words of 4 bytes. */
  len?: Len;
}>;

/** Builds the plans of the codec and of decompression. */
export class Codec {
  private constructor(private readonly upsweep: Upsweep) {}

  static async create(upsweep: Upsweep): Promise<Codec> {
    if (!has(upsweep, "context")) {
      throw new TypeError("the codec needs an Upsweep, which `Upsweep.create(device)` gives");
    }
    await load();
    return new Codec(upsweep);
  }

  /** A new stream, or the one whose stored form starts these bytes. */
  stream(source: StreamOptions | Uint8Array): Stream {
    const bytes = ArrayBuffer.isView(source) ? checkedBytes("source", source) : bindings.newStream(toJson(source));
    return streamOf(bindings, bindings.storedStream(bytes.subarray(0, MOST_STREAM_BYTES)));
  }

  /** A plan from a texture to a coded frame. */
  encode(options: EncodeOptions): Promise<Encode> {
    return this.#build("encode", options);
  }

  /** A plan from a coded frame, whatever that holds, into a texture. */
  decode(options: DecodeOptions): Promise<Decode> {
    return this.#build("decode", options);
  }

  /** A plan that checks and decodes a `.upz` file that is on the GPU. Its capacity is of the bytes of content. */
  decompress(options: Capacity): Promise<Decompress> {
    return Player.build(this.upsweep.context, bindings, "decompress", options);
  }

  /** The bytes of content that a report stands for. If it tells of a fault, that is thrown. */
  checkReport([len = 0, fault = 0]: Uint32Array): number {
    return bindings.checkReport(len, fault);
  }

  /** The content of a `.upz` file, in one call. */
  decompressBytes(file: Uint8Array): Promise<Uint8Array> {
    return Job.with(this.upsweep.context, async (job) => {
      const capacity = bindings.contentLen(checkedBytes("file", file));
      const { output, report } = await job.run(this.decompress({ capacity }), () => ({
        input: job.upload(file),
        output: job.blank(capacity),
        report: job.blank(8),
      }));
      return new Uint8Array(await job.download(output, this.checkReport(await job.downloadWords(report))));
    });
  }

  async #build(name: "encode" | "decode", options: DecodeOptions): Promise<TexturePlan<object>> {
    if (!has(options?.stream, "bytes")) {
      throw new TypeError("`stream` must be one that `codec.stream()` gave");
    }
    const { stream, texture: format } = options;
    const fields = { ...options, stream: [...stream.bytes] };
    const player = await Player.build<object>(this.upsweep.context, bindings, name, fields);
    return {
      scratchBytes: player.scratchBytes,
      destroy: () => player.destroy(),
      record(encoder, { texture, ...args }): void {
        if (!isEncoder(encoder)) {
          throw new TypeError(
            "the codec copies a texture, so it records into a GPUCommandEncoder, and not into a pass",
          );
        }
        checkTexture(texture, stream, format);
        checkTextureUsage("texture", texture, name === "encode" ? "COPY_SRC" : "COPY_DST");
        const [play, size] = [
          player.prepare(encoder, name === "encode" ? withFlatLosses(args) : args),
          [stream.width, stream.height],
        ];
        if (name === "encode") {
          encoder.copyTextureToBuffer({ texture }, player.rows, size);
          play();
        } else {
          play();
          encoder.copyBufferToTexture(player.rows, { texture }, size);
        }
      },
    };
  }
}

/** The planner takes a frame's number and then a packet's, for each packet. */
function withFlatLosses(given: object): object {
  const { losses = [], ...args } = given as { losses?: Loss[] };
  if (!Array.isArray(losses) || !losses.every((loss) => Array.isArray(loss?.packets))) {
    throw new TypeError("`losses` must be an array, and each must have a `number` and an array of `packets`");
  }
  return { ...args, lost: losses.flatMap(({ number, packets }) => packets.flatMap((packet) => [number, packet])) };
}

function checkTexture(texture: GPUTexture, stream: Stream, format: GPUTextureFormat): void {
  if (!isTexture(texture) || texture.dimension !== "2d" || texture.sampleCount > 1) {
    throw new TypeError("`texture` must be a 2D GPUTexture, with one sample in a pixel");
  }
  const [found, planned] = [
    `${texture.width}x${texture.height} ${texture.format}`,
    `${stream.width}x${stream.height} ${format}`,
  ];
  if (found.replace("-srgb", "") !== planned.replace("-srgb", "")) {
    throw new TypeError(`\`texture\` is ${found}, but the plan is for ${planned}`);
  }
}
