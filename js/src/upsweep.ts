// The plans of one device.

import { Arrays } from "./arrays.js";
import { Context } from "./context.js";
import type * as plans from "./options.js";
import { Player } from "./plan.js";
import { loadPrimitives, loadSnippets } from "./planner.js";
import { passesSelfTest } from "./self-test.js";
import type { Plan, PlanOptions, RecordOptions } from "./types.js";
import { bytesOf, checkTextureUsage, has, isTexture, isTextureView } from "./webgpu.js";

/** The limits that make upsweep faster, or let it take more. */
const USEFUL_LIMITS = [
  "maxBufferSize",
  "maxStorageBufferBindingSize",
  "maxComputeWorkgroupStorageSize",
  "maxComputeInvocationsPerWorkgroup",
  "maxComputeWorkgroupSizeX",
] as const;

/** A view does not say its size. The kernels find that themselves, and need only a bound. */
const MOST_TEXELS = 2 ** 28;

/** Builds plans for your own `GPUDevice`. */
export class Upsweep {
  /** One-call helpers, which take and return typed arrays. */
  readonly arrays: Arrays;

  /** @internal */
  readonly context: Context;

  private constructor(context: Context) {
    this.context = context;
    this.arrays = new Arrays(this);
  }

  /**
   * Any device will do. If it has subgroups, this submits one small test of them, and does without them if it fails.
   * `subgroups: false` does without them anyway.
   */
  static async create(device: GPUDevice, { subgroups = true }: { subgroups?: boolean } = {}): Promise<Upsweep> {
    const context = new Context(device);
    await loadPrimitives();
    context.subgroups = subgroups && device.features.has("subgroups");
    context.subgroups &&= await passesSelfTest(context);
    // This only waits for the device to answer, by which time a loss is known.
    await context.guarded(() => {});
    return new Upsweep(context);
  }

  /** The features and the limits of `adapter` that are worth passing to `requestDevice`. */
  static requirements(adapter: GPUAdapter): {
    requiredFeatures: GPUFeatureName[];
    requiredLimits: Record<string, number>;
  } {
    return {
      requiredFeatures: adapter.features.has("subgroups") ? ["subgroups"] : [],
      requiredLimits: Object.fromEntries(USEFUL_LIMITS.map((name) => [name, adapter.limits[name]])),
    };
  }

  get device(): GPUDevice {
    return this.context.device;
  }

  /** Whether its kernels use subgroups. */
  get subgroups(): boolean {
    return this.context.subgroups;
  }

  /** A stable radix sort. -0 equals +0, NaNs go last, and keys come back bit for bit. */
  sort(options: plans.SortOptions): Promise<plans.Sort> {
    return this.#build("sort", options);
  }

  /** Sorts each segment in place. */
  segmentedSort(options: plans.SortOptions): Promise<plans.SegmentedSort> {
    return this.#build("segmentedSort", options);
  }

  /** Culls records, makes their keys and sorts them, by your own WGSL. The records stay where they are. */
  sortBy(options: plans.SortByOptions): Promise<plans.SortBy> {
    return this.#build("sortBy", options, true);
  }

  /** Finds the first keys of a sort, and their places, reading the input once. */
  topK(options: plans.TopKOptions): Promise<plans.TopK> {
    return this.#build("topK", options);
  }

  /** Packs chosen elements, or their indices, together in order. */
  select(options: plans.SelectOptions): Promise<plans.Select> {
    return this.#build("select", options);
  }

  /** The same by your own WGSL. */
  selectWith(options: plans.SelectWithOptions): Promise<plans.SelectWith> {
    return this.#build("selectWith", options, true);
  }

  /** Reduces elements, or the texels of a texture, to one result. */
  reduce(options: plans.ReduceOptions): Promise<plans.Reduce> {
    return this.#buildReader("reduce", options);
  }

  /** Reduces elements by your own operator, in order. */
  reduceWith(options: plans.OwnOperator): Promise<plans.ReduceWith> {
    return this.#buildOperator("reduceWith", options);
  }

  segmentedReduce(options: plans.BuiltIn | plans.OwnOperator): Promise<plans.SegmentedReduce> {
    return this.#buildOperator("segmentedReduce", options);
  }

  /** A prefix sum, minimum or maximum, in one pass. */
  scan(options: plans.BuiltIn & plans.Prefix): Promise<plans.Scan> {
    return this.#build("scan", options);
  }

  /** The same by your own operator. */
  scanWith(options: plans.OwnOperator & plans.Prefix): Promise<plans.ScanWith> {
    return this.#buildOperator("scanWith", options);
  }

  segmentedScan(options: (plans.BuiltIn | plans.OwnOperator) & plans.Prefix): Promise<plans.SegmentedScan> {
    return this.#buildOperator("segmentedScan", options);
  }

  /** Counts samples, or the texels of a texture, into bins whose edges are NumPy's. */
  histogram(options: plans.HistogramOptions): Promise<plans.Histogram> {
    return this.#buildReader("histogram", options);
  }

  /** Turns a count on the GPU into the arguments of an indirect draw or dispatch. */
  indirectArgs(options?: plans.IndirectArgsOptions): Promise<plans.IndirectArgs> {
    return this.#build("indirectArgs", options);
  }

  async #build<Arguments>(name: string, options: PlanOptions | undefined, hasWgsl = false): Promise<Plan<Arguments>> {
    return Player.build(this.context, await (hasWgsl ? loadSnippets() : loadPrimitives()), name, options);
  }

  #buildOperator<Arguments>(name: string, options: plans.BuiltIn | plans.OwnOperator): Promise<Plan<Arguments>> {
    if (!has(options, "wgsl")) {
      return this.#build(name, options);
    }
    const { identity } = options as plans.OwnOperator;
    if (!ArrayBuffer.isView(identity)) {
      return Promise.reject(new TypeError("`identity` must be a typed array, such as `new Float32Array([0])`"));
    }
    const withBytes = { ...options, identity: [...bytesOf(identity)] };
    return this.#build(name, withBytes, true);
  }

  /** For a plan that may read a texture, which its kernels have as one more variable. */
  async #buildReader(name: string, options: PlanOptions): Promise<Plan<object>> {
    const readsTexture = has(options, "texture");
    const plan = await this.#build<object>(name, options, readsTexture);
    if (!readsTexture) {
      return plan;
    }
    return {
      scratchBytes: plan.scratchBytes,
      destroy: () => plan.destroy(),
      record(target, { texture, ...args }: RecordOptions & { texture?: unknown }): void {
        if (isTexture(texture)) {
          checkTextureUsage("texture", texture, "TEXTURE_BINDING");
        } else if (!isTextureView(texture)) {
          throw new TypeError("the plan reads `texture`, which must be a GPUTexture or a GPUTextureView");
        }
        const texels = isTexture(texture) ? texture.width * texture.height : MOST_TEXELS;
        const withTexture = { ...args, texels, arguments: { ...args.arguments, upsweep_texture: texture } };
        plan.record(target, withTexture);
      },
    };
  }
}
