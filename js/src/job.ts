// One plan run once, on buffers that last only as long as the call does.

import type { Context } from "./context.js";
import type { Plan, RecordOptions } from "./types.js";
import { BUFFER } from "./webgpu.js";

const USAGE = BUFFER.STORAGE | BUFFER.COPY_SRC;

/** Exactly the bytes of an array, though its buffer has whole words. */
export type Held = Required<GPUBufferBinding>;

export class Job {
  readonly #owned: { destroy(): void }[] = [];

  private constructor(private readonly context: Context) {}

  /** Runs `work`, and then destroys all that it made. */
  static async with<T>(context: Context, work: (job: Job) => Promise<T>): Promise<T> {
    const job = new Job(context);
    try {
      return await work(job);
    } finally {
      job.#owned.forEach((owned) => owned.destroy());
    }
  }

  upload(array: ArrayBufferView, size = array.byteLength): Held {
    const buffer = this.context.bufferOf("array", array, USAGE, size);
    this.#owned.push(buffer);
    return { buffer, offset: 0, size };
  }

  blank(bytes: number): Held {
    return this.upload(new Uint8Array(), bytes);
  }

  /** Submits the plan with the arguments that `prepare` makes, and gives those. The plan checks the sizes first. */
  async run<Arguments, Given extends Arguments>(
    building: Promise<Plan<Arguments>>,
    prepare: () => Given,
  ): Promise<Given> {
    const plan = await building;
    this.#owned.push(plan);
    const args = await this.context.guarded(prepare);
    await this.context.submit((encoder) => plan.record(encoder, args as Given & RecordOptions));
    return args;
  }

  download({ buffer, size }: Held, bytes = size): Promise<ArrayBuffer> {
    return this.context.download(buffer, bytes);
  }

  async downloadWords(held: Held): Promise<Uint32Array> {
    return new Uint32Array(await this.download(held));
  }
}
