// One-call helpers. Each builds a plan, uploads, runs it and downloads, and leaves its input as it was.

import { type Held, Job } from "./job.js";
import type { HistogramLayout, Op, Order, Predicate, Prefix } from "./options.js";
import type { NumberType, SortKey, Word } from "./types.js";
import type { Upsweep } from "./upsweep.js";

export type WordArray = Uint32Array | Int32Array | Float32Array | BigUint64Array | BigInt64Array | Float64Array;
export type KeyArray = WordArray | Uint16Array | Int16Array;
export type NumberArray = KeyArray | Uint8Array | Uint8ClampedArray | Int8Array;

const TYPES: Record<string, NumberType | undefined> = {
  Uint8Array: "u8",
  Uint8ClampedArray: "u8",
  Int8Array: "i8",
  Uint16Array: "u16",
  Int16Array: "i16",
  Float16Array: "f16",
  Uint32Array: "u32",
  Int32Array: "i32",
  Float32Array: "f32",
  BigUint64Array: "u64",
  BigInt64Array: "i64",
  Float64Array: "f64",
};

function typeOf(name: string, array: WordArray): Word;
function typeOf(name: string, array: KeyArray): SortKey;
function typeOf(name: string, array: NumberArray): NumberType;
function typeOf(name: string, array: NumberArray | undefined): NumberType {
  const type = TYPES[array?.[Symbol.toStringTag] ?? ""];
  if (!type) {
    throw new TypeError(`\`${name}\` must be a typed array, such as a Float32Array`);
  }
  return type;
}

/** The first `len` elements of `held`, in an array of the same type as `like`. */
async function download<A extends NumberArray>(job: Job, held: Held, like: A, len = like.length): Promise<A> {
  return new (like.constructor as new (buffer: ArrayBuffer) => A)(
    await job.download(held, len * like.BYTES_PER_ELEMENT),
  );
}

/** A plan only clamps offsets, since it cannot see them. */
function checkedOffsets(offsets: ArrayLike<number>, len: number): Uint32Array {
  const words = Uint32Array.from(offsets);
  const rises = words.every((offset, at) => offset === offsets[at] && offset >= (words[at - 1] ?? 0));
  if (!rises || words[0] !== 0 || words.at(-1) !== len) {
    throw new RangeError(`\`offsets\` must rise from 0 to the length, which is ${len}`);
  }
  return words;
}

export class Arrays {
  /** @internal */
  constructor(private readonly upsweep: Upsweep) {}

  sort<A extends KeyArray>(keys: A, order?: Order): Promise<A> {
    return this.#job(async (job) => {
      const plan = this.upsweep.sort({ ...order, key: typeOf("keys", keys), capacity: keys.length });
      const sorted = await job.run(plan, () => ({ keys: job.upload(keys) }));
      return download(job, sorted.keys, keys);
    });
  }

  sortPairs<K extends KeyArray, V extends WordArray>(
    keys: K,
    values: V,
    order?: Order,
  ): Promise<{ keys: K; values: V }> {
    return this.#job(async (job) => {
      const types = { key: typeOf("keys", keys), value: typeOf("values", values) };
      const plan = this.upsweep.sort({ ...order, ...types, capacity: keys.length });
      const sorted = await job.run(plan, () => ({ keys: job.upload(keys), values: job.upload(values) }));
      return { keys: await download(job, sorted.keys, keys), values: await download(job, sorted.values, values) };
    });
  }

  /** The place that each key of a sort comes from. */
  argsort(keys: KeyArray, order?: Order): Promise<Uint32Array> {
    return this.#job(async (job) => {
      const plan = this.upsweep.sort({ ...order, key: typeOf("keys", keys), value: "u32", capacity: keys.length });
      const { indices } = await job.run(plan, () => ({ keys: job.upload(keys), indices: job.blank(4 * keys.length) }));
      return job.downloadWords(indices);
    });
  }

  segmentedSort<A extends KeyArray>(keys: A, offsets: ArrayLike<number>, order?: Order): Promise<A> {
    return this.#job(async (job) => {
      const [key, ends] = [typeOf("keys", keys), checkedOffsets(offsets, keys.length)];
      const plan = this.upsweep.segmentedSort({ ...order, key, capacity: keys.length });
      const sorted = await job.run(plan, () => ({ keys: job.upload(keys), offsets: job.upload(ends) }));
      return download(job, sorted.keys, keys);
    });
  }

  /** The first `top` keys of a sort, and their places. */
  topK<A extends KeyArray>(keys: A, top: number, order?: Order): Promise<{ keys: A; indices: Uint32Array }> {
    return this.#job(async (job) => {
      const plan = this.upsweep.topK({ ...order, key: typeOf("keys", keys), top, capacity: keys.length });
      const len = Math.min(top, keys.length);
      const { output, indices } = await job.run(plan, () => ({
        keys: job.upload(keys),
        output: job.blank(len * keys.BYTES_PER_ELEMENT),
        indices: job.blank(4 * len),
      }));
      return { keys: await download(job, output, keys, len), indices: await job.downloadWords(indices) };
    });
  }

  /** The elements that pass a predicate, or whose entry in a mask is not zero. */
  select<A extends WordArray>(array: A, keep: Predicate | NumberArray): Promise<A> {
    return this.#job(async (job) => {
      const plan = this.upsweep.select({ type: typeOf("array", array), capacity: array.length });
      const { output, count } = await job.run(plan, () => {
        const input = job.upload(array);
        return {
          input,
          keep: ArrayBuffer.isView(keep)
            ? { mask: job.upload(keep), type: typeOf("keep", keep) }
            : { tested: input, predicate: keep },
          output: job.blank(input.size),
          count: job.blank(4),
        };
      });
      return download(job, output, array, (await job.downloadWords(count))[0]);
    });
  }

  /** For no elements, a sum is 0, a minimum is the type's highest value, and a maximum is its lowest. */
  reduce<A extends WordArray>(array: A, op?: Op): Promise<A[number]> {
    return this.#job(async (job) => {
      const plan = this.upsweep.reduce({ type: typeOf("array", array), op, capacity: array.length });
      const { output } = await job.run(plan, () => ({ input: job.upload(array), output: job.blank(8) }));
      return (await download(job, output, array, 1))[0] as A[number];
    });
  }

  segmentedReduce<A extends WordArray>(array: A, offsets: ArrayLike<number>, op?: Op): Promise<A> {
    return this.#job(async (job) => {
      const [type, ends] = [typeOf("array", array), checkedOffsets(offsets, array.length)];
      const { output } = await job.run(this.upsweep.segmentedReduce({ type, op, capacity: array.length }), () => ({
        input: job.upload(array),
        offsets: job.upload(ends),
        output: job.blank((ends.length - 1) * array.BYTES_PER_ELEMENT),
      }));
      return download(job, output, array, ends.length - 1);
    });
  }

  scan<A extends WordArray>(array: A, options?: Prefix & { op?: Op }): Promise<A> {
    return this.#job(async (job) => {
      const plan = this.upsweep.scan({ ...options, type: typeOf("array", array), capacity: array.length });
      const { output } = await job.run(plan, () => ({ input: job.upload(array), output: job.blank(array.byteLength) }));
      return download(job, output, array);
    });
  }

  segmentedScan<A extends WordArray>(array: A, offsets: ArrayLike<number>, options?: Prefix & { op?: Op }): Promise<A> {
    return this.#job(async (job) => {
      const [type, ends] = [typeOf("array", array), checkedOffsets(offsets, array.length)];
      const { output } = await job.run(
        this.upsweep.segmentedScan({ ...options, type, capacity: array.length }),
        () => ({
          input: job.upload(array),
          offsets: job.upload(ends),
          output: job.blank(array.byteLength),
        }),
      );
      return download(job, output, array);
    });
  }

  /** The count of each bin, one channel after another. */
  histogram(samples: NumberArray, options: HistogramLayout = {}): Promise<Uint32Array> {
    return this.#job(async (job) => {
      const plan = this.upsweep.histogram({ ...options, type: typeOf("samples", samples), capacity: samples.length });
      const { counts } = await job.run(plan, () => {
        const { bins = { count: 256 ** samples.BYTES_PER_ELEMENT }, channels = 1 } = options;
        const count = "edges" in bins ? bins.edges.length - 1 : bins.count;
        return { input: job.upload(samples), counts: job.blank(4 * count * channels) };
      });
      return job.downloadWords(counts);
    });
  }

  #job<T>(work: (job: Job) => Promise<T>): Promise<T> {
    return Job.with(this.upsweep.context, work);
  }
}
