// What the codec does on the host: a stream's description, and its packets.

import type * as Module from "../wasm/codec.js";

export type Layout =
  "grey" | "greyAlpha" | "rgb" | "rgba" | "yuv420" | "yuv422" | "yuv444" | "yuva420" | "yuva422" | "yuva444" | "nv12";

/** The static metadata of HDR10, which the codec only keeps. What is left out is 0, which stands for unknown. */
export interface Mastering {
  /** Each is an x and a y, in 50,000ths. */
  red?: [number, number];
  green?: [number, number];
  blue?: [number, number];
  whitePoint?: [number, number];
  /** These two are in 10,000ths of a cd/m². */
  maxLuminance?: number;
  minLuminance?: number;
  /** These two are in cd/m². */
  maxContentLight?: number;
  maxFrameAverageLight?: number;
}

export interface StreamOptions {
  width: number;
  height: number;
  /** What a texture is converted to. The default is `yuv420`. Only `rgb` and `rgba` bring one back without loss. */
  layout?: Layout;
  /** The bits of a sample, from 8, which is the default, to 16. Above 12, frames can only be lossless. */
  depth?: number;
  /** The default is `fast`. `best` gives smaller frames. */
  preset?: "fast" | "best";
  /** What the bits are spent on. The default is `visual`. `psnr` gives the least squared error. */
  tune?: "visual" | "psnr";
  /**
   * Every tile is coded afresh at least once in so many frames. The default is 1. With more, frames are predicted from
   * the ones before, and must be coded and decoded in order.
   */
  refresh?: number;
  /** The version of the format. The default is 2. Every release reads 1, whose tune is `psnr`. */
  format?: 1 | 2;
  /** Whether frames are in BT.2020 and PQ. The default depth is then 10. */
  hdr?: boolean;
  mastering?: Mastering | null;
  /** From 1 to 32, which is the default. Smaller packets lose less, and each costs 16 bytes. */
  tilesPerPacket?: number;
}

/** What all frames of a stream share. */
export interface Stream extends Readonly<Required<StreamOptions>> {
  /** Its stored form. A decoder needs the encoder's, so send it this. */
  readonly bytes: Uint8Array;
  readonly packetCount: number;
  /** The fewest bytes that a coded frame can have, and so the lowest cap. */
  readonly minCodedLen: number;
  /** The most bytes that a coded frame can have. */
  readonly maxCodedLen: number;

  /** The packets of a coded frame, to send one by one. They are views of `coded`. An empty one need not be sent. */
  packets(coded: Uint8Array): Uint8Array[];

  /** The packets of a coded frame that are missing or damaged, for the encoder's `losses`. */
  lostPackets(coded: Uint8Array): number[];

  /** It waits for up to `window` frames at once, and by default for two. */
  assembler(window?: number): Assembler;
}

/** Gathers packets that arrive in any order, or never, into coded frames that come out in order. */
export interface Assembler {
  /** Takes a packet, and gives the frames that come out. One that is damaged, repeated or too late is dropped. */
  push(packet: Uint8Array): Assembled[];
  /** Gives all frames that are waiting, as after a timeout or at the end. */
  flush(): Assembled[];
}

export interface Assembled {
  /** Its number, modulo 4,096 as packets carry it. */
  number: number;
  /** What to give a decoder. */
  coded: Uint8Array;
  /** How many of its packets did not come. */
  missing: number;
}

/** WebAssembly would take an `ArrayBuffer`, or anything else, for no bytes at all. */
export function checkedBytes(name: string, bytes: Uint8Array): Uint8Array {
  if (!ArrayBuffer.isView(bytes) || bytes.BYTES_PER_ELEMENT !== 1) {
    throw new TypeError(`\`${name}\` must be a Uint8Array`);
  }
  return bytes;
}

/** Takes frames out of WebAssembly's memory. */
function copied(frames: Module.Assembled[]): Assembled[] {
  return frames.map((frame) => {
    const { number, coded, missing } = frame;
    frame.free();
    return { number, coded, missing };
  });
}

/** @internal */
export function streamOf(module: typeof Module, bytes: Uint8Array): Stream {
  return {
    ...(JSON.parse(module.describeStream(bytes)) as Omit<Stream, "bytes" | "packets" | "lostPackets" | "assembler">),
    bytes,
    packets(coded: Uint8Array): Uint8Array[] {
      const ends = module.packetRanges(bytes, checkedBytes("coded", coded));
      return Array.from({ length: ends.length / 2 }, (_, at) => coded.subarray(ends[2 * at], ends[2 * at + 1]));
    },
    lostPackets: (coded) => [...module.lostPackets(bytes, checkedBytes("coded", coded))],
    assembler(window = 2): Assembler {
      const assembler = new module.Assembler(bytes, window);
      return {
        push: (packet) => copied(assembler.push(checkedBytes("packet", packet))),
        flush: () => copied(assembler.flush()),
      };
    },
  };
}
