// What all plans on one device share: its description, its pipelines, and the news of its loss.

import type { Kernel } from "./planner.js";
import { ALIGNMENT, BUFFER, bytesOf, has, MAP_MODE_READ } from "./webgpu.js";

/** The storage buffers that default limits allow a kernel. */
const MAX_BUFFERS = 8;

/** A kernel's pipeline, and the layout of each of its bind groups. */
export interface Compiled {
  pipeline: GPUComputePipeline;
  layouts: GPUBindGroupLayout[];
}

export class Context {
  /** Whether kernels use subgroups. That is settled by the self-test. */
  subgroups = false;
  /** Stands in for empty and unused slices, which cannot be bound. It has a block for each of a kernel's bindings. */
  readonly placeholder: GPUBuffer;

  readonly #pipelines = new Map<string, Promise<Compiled>>();
  readonly #ids = new WeakMap<object, number>();
  #lastId = 0;
  #loss: GPUDeviceLostInfo | undefined;

  constructor(readonly device: GPUDevice) {
    if (!has(device, "createComputePipelineAsync")) {
      throw new TypeError("upsweep needs a GPUDevice, which `adapter.requestDevice()` gives");
    }
    void device.lost.then((loss) => (this.#loss = loss));
    this.placeholder = device.createBuffer({
      label: "placeholder",
      size: MAX_BUFFERS * ALIGNMENT,
      usage: BUFFER.STORAGE,
    });
  }

  /** What the planner picks its tuning by, as JSON. */
  describe(): string {
    const { limits } = this.device;
    return JSON.stringify({
      // Older browsers have no `adapterInfo`.
      vendor: (this.device.adapterInfo as GPUAdapterInfo | undefined)?.vendor,
      threads: Math.min(limits.maxComputeInvocationsPerWorkgroup, limits.maxComputeWorkgroupSizeX),
      workgroupBytes: limits.maxComputeWorkgroupStorageSize,
      maxBytes: Math.min(limits.maxStorageBufferBindingSize, limits.maxBufferSize, 2 ** 32 - 1),
      maxGroups: limits.maxComputeWorkgroupsPerDimension,
      subgroups: this.subgroups,
    });
  }

  /** A number that no other object has. */
  idOf(object: object): number {
    let id = this.#ids.get(object);
    if (id === undefined) {
      this.#ids.set(object, (id = ++this.#lastId));
    }
    return id;
  }

  /** A lost device accepts all work and does none, so this is the only sign that a result is void. */
  checkNotLost(): void {
    if (this.#loss) {
      throw new Error(`the GPU was lost: ${this.#loss.message || this.#loss.reason}`, { cause: this.#loss });
    }
  }

  /** Compiles a kernel, or finds it already compiled. */
  pipeline(kernel: Kernel): Promise<Compiled> {
    let compiled = this.#pipelines.get(kernel.wgsl);
    if (!compiled) {
      this.#pipelines.set(kernel.wgsl, (compiled = this.#compile(kernel)));
      // A later attempt may succeed, as after a lack of memory.
      compiled.catch(() => this.#pipelines.delete(kernel.wgsl));
    }
    return compiled;
  }

  async #compile({ name: label, wgsl: code, variables }: Kernel): Promise<Compiled> {
    const module = await this.guarded(() => this.device.createShaderModule({ label, code }));
    const pipeline = await this.device.createComputePipelineAsync({ label, layout: "auto", compute: { module } });
    const groups = variables.length > 0 ? [0, 1] : [0];
    return { pipeline, layouts: groups.map((group) => pipeline.getBindGroupLayout(group)) };
  }

  /** Runs `work` at once. It rejects if WebGPU reports an error in it, or if the device is lost. */
  async guarded<T>(work: () => T): Promise<T> {
    const filters: GPUErrorFilter[] = ["validation", "out-of-memory"];
    filters.forEach((filter) => this.device.pushErrorScope(filter));
    let result: T, popped: Promise<(GPUError | null)[]>;
    try {
      result = work();
    } finally {
      // The scopes end before anything is awaited, so they never catch the caller's own errors.
      popped = Promise.all(filters.map(() => this.device.popErrorScope().catch(() => null)));
    }
    const [outOfMemory, invalid] = await popped;
    this.checkNotLost();
    const error = outOfMemory ?? invalid;
    if (error) {
      throw new Error(`the GPU ${outOfMemory ? "is out of memory" : "failed"}: ${error.message}`, { cause: error });
    }
    return result;
  }

  /** A buffer that starts with `contents`, and has at least `bytes` in all. */
  bufferOf(label: string, contents: ArrayBufferView, usage: number, bytes = contents.byteLength): GPUBuffer {
    const size = Math.ceil(bytes / 4) * 4;
    if (size > this.device.limits.maxBufferSize) {
      throw new RangeError(
        `\`${label}\` needs ${size} bytes, but this device allows ${this.device.limits.maxBufferSize}`,
      );
    }
    const mappedAtCreation = contents.byteLength > 0;
    const buffer = this.device.createBuffer({ label, size, usage, mappedAtCreation });
    if (mappedAtCreation) {
      new Uint8Array(buffer.getMappedRange()).set(bytesOf(contents));
      buffer.unmap();
    }
    return buffer;
  }

  /** Submits what `record` records. */
  submit(record: (encoder: GPUCommandEncoder) => void): Promise<void> {
    return this.guarded(() => {
      const encoder = this.device.createCommandEncoder();
      record(encoder);
      this.device.queue.submit([encoder.finish()]);
    });
  }

  /** The first `bytes` of a buffer, once all submitted work is done. */
  async download(buffer: GPUBuffer, bytes: number): Promise<ArrayBuffer> {
    const size = Math.ceil(bytes / 4) * 4;
    const usage = BUFFER.MAP_READ | BUFFER.COPY_DST;
    const staging = await this.guarded(() => this.device.createBuffer({ label: "download", size, usage }));
    try {
      await this.submit((encoder) => encoder.copyBufferToBuffer(buffer, 0, staging, 0, size));
      await staging.mapAsync(MAP_MODE_READ).catch((cause: unknown) => {
        this.checkNotLost();
        throw new Error(`the GPU was lost, or failed: ${String(cause)}`, { cause });
      });
      return staging.getMappedRange().slice(0, bytes);
    } finally {
      staging.destroy();
    }
  }
}
