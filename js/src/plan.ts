// Plays the planner's data to a GPUDevice. Nothing here knows what a plan computes.

import type { Compiled, Context } from "./context.js";
import { toJson } from "./fields.js";
import type { BufferNumber, Dispatch, Planned, Planner, Resources, Variable } from "./planner.js";
import type { Plan, RecordOptions, Recorder } from "./types.js";
import { type Checked, checkResource } from "./variables.js";
import { ALIGNMENT, BUFFER, has, isEncoder } from "./webgpu.js";

/** As in `dispatch.wesl`. */
const PARAMS_BINDING = 15;
/** The most recordings whose bind groups a plan keeps. Those keep their buffers from being collected. */
const KEPT_RECORDINGS = 16;

/** A dispatch with its bind groups. */
interface Step {
  pipeline: GPUComputePipeline;
  groups: GPUBindGroup[];
  grid: [number, number];
  indirect: [GPUBuffer, number] | null;
}

/** Puts a plan's label before an error's message. */
function labelled(label: string | undefined, error: unknown): unknown {
  if (label !== undefined && error instanceof Error) {
    error.message = `${label}: ${error.message}`;
  }
  return error;
}

export class Player<Arguments> implements Plan<Arguments> {
  /** The latest is last. */
  readonly #recordings = new Map<string, Step[]>();
  readonly #variables: Variable[];
  #isDestroyed = false;

  private constructor(
    private readonly context: Context,
    private readonly planned: Planned,
    private readonly resources: Resources,
    private readonly pipelines: Compiled[],
    private readonly scratch: GPUBuffer[],
    readonly label: string | undefined,
  ) {
    const variables = resources.kernels.flatMap((kernel) => kernel.variables);
    this.#variables = [...new Map(variables.map((variable) => [variable.name, variable])).values()];
  }

  /** Plans the work, and then compiles its kernels side by side. */
  static async build<Arguments>(
    context: Context,
    planner: Planner,
    name: string,
    { label, ...options }: { label?: string } = {},
  ): Promise<Player<Arguments>> {
    const scratch: GPUBuffer[] = [];
    let planned: Planned | undefined;
    try {
      planned = planner.build(context.describe(), name, toJson(options));
      const resources = JSON.parse(planned.resources()) as Resources;
      const allocation = context.guarded(() => {
        for (const { name, bytes, contents, isIndirect } of resources.buffers) {
          const usage = BUFFER.STORAGE | BUFFER.COPY_SRC | BUFFER.COPY_DST | (isIndirect ? BUFFER.INDIRECT : 0);
          scratch.push(context.bufferOf(name, new Uint32Array(contents), usage, bytes));
        }
      });
      const compilation = Promise.all(resources.kernels.map((kernel) => context.pipeline(kernel)));
      const [pipelines] = await Promise.all([compilation, allocation]);
      context.checkNotLost();
      return new Player(context, planned, resources, pipelines, scratch, label);
    } catch (error) {
      scratch.forEach((buffer) => buffer.destroy());
      planned?.free();
      throw labelled(label, error);
    }
  }

  get scratchBytes(): number {
    return this.scratch.reduce((bytes, buffer) => bytes + buffer.size, 0);
  }

  /** For the codec: where a texture is copied to or from. */
  get rows(): GPUTexelCopyBufferInfo {
    const [number, bytesPerRow] = this.resources.rows!;
    return { buffer: this.#buffer(number, []), bytesPerRow };
  }

  record(target: Recorder, args: Arguments & RecordOptions): void {
    this.prepare(target, args)();
  }

  /** Checks a recording, and gives the function that makes it. So the target is touched only if all is valid. */
  prepare(target: Recorder, args: Arguments & RecordOptions): () => void {
    try {
      const { timestampWrites, arguments: resources, ...fields } = args ?? {};
      if (!isEncoder(target) && !has(target, "dispatchWorkgroups")) {
        throw new TypeError("a plan records into a GPUCommandEncoder or a GPUComputePassEncoder");
      }
      if (timestampWrites && !isEncoder(target)) {
        throw new TypeError(
          "a pass takes its timestamp writes when it begins: give them there, or record into an encoder",
        );
      }
      const steps = this.#steps(fields, resources);
      return () => this.#play(target, steps, timestampWrites);
    } catch (error) {
      throw labelled(this.label, error);
    }
  }

  destroy(): void {
    if (!this.#isDestroyed) {
      this.#isDestroyed = true;
      this.#recordings.clear();
      this.scratch.forEach((buffer) => buffer.destroy());
      this.planned.free();
    }
  }

  /** A frame mostly records what the frame before did, and then this calls neither the planner nor the device. */
  #steps(fields: object, resources: RecordOptions["arguments"]): Step[] {
    if (this.#isDestroyed) {
      throw new Error("the plan has been destroyed");
    }
    this.context.checkNotLost();
    const buffers: GPUBuffer[] = [];
    const json = toJson(fields, buffers);
    const variables = this.#variables.map((own) =>
      checkResource(this.context, own, this.resources.variableSizes[own.name] ?? 0, resources?.[own.name], buffers),
    );
    const key = [
      json,
      ...buffers.map((buffer) => this.context.idOf(buffer)),
      ...variables.map(({ key }) => key),
    ].join();

    const steps =
      this.#recordings.get(key) ?? this.#bind(JSON.parse(this.planned.record(json)) as Dispatch[], buffers, variables);
    this.#recordings.delete(key);
    this.#recordings.set(key, steps);
    if (this.#recordings.size > KEPT_RECORDINGS) {
      this.#recordings.delete(this.#recordings.keys().next().value!);
    }
    return steps;
  }

  #buffer(number: BufferNumber, callers: GPUBuffer[]): GPUBuffer {
    return (number < 0 ? this.scratch[-1 - number] : callers[number])!;
  }

  #bind(dispatches: Dispatch[], buffers: GPUBuffer[], variables: Checked[]): Step[] {
    const { device, placeholder } = this.context;
    // Other parameters need another buffer. A write to this one would land before the whole submission, and so change
    // the parameters of earlier recordings.
    const words = new Uint32Array((dispatches.length * ALIGNMENT) / 4);
    dispatches.forEach(([, , params], index) => words.set(params, (index * ALIGNMENT) / 4));
    const params = device.createBuffer({
      label: "parameters",
      size: words.byteLength,
      usage: BUFFER.UNIFORM | BUFFER.COPY_DST,
    });
    // This takes a fifth of the time that mapping it would.
    device.queue.writeBuffer(params, 0, words);
    const resources = new Map(this.#variables.map(({ name }, index) => [name, variables[index]!.bind()]));

    return dispatches.map(([kernel, bindings, , grid, indirect], index) => {
      const { pipeline, layouts } = this.pipelines[kernel]!;
      const { name: label, variables } = this.resources.kernels[kernel]!;
      // Each slot has its own part of the placeholder, since writable bindings may not overlap.
      const own = bindings.map(([binding, number, offset, size], slot) => ({
        binding,
        resource:
          number === null
            ? { buffer: placeholder, offset: slot * ALIGNMENT, size: ALIGNMENT }
            : { buffer: this.#buffer(number, buffers), offset, size },
      }));
      own.push({ binding: PARAMS_BINDING, resource: { buffer: params, offset: index * ALIGNMENT, size: ALIGNMENT } });
      const callers = variables.map(({ name, binding }) => ({ binding, resource: resources.get(name)! }));
      const groups = (callers.length > 0 ? [own, callers] : [own]).map((entries, group) =>
        device.createBindGroup({ label, layout: layouts[group]!, entries }),
      );
      return { pipeline, groups, grid, indirect: indirect && [this.#buffer(indirect[0], buffers), indirect[1]] };
    });
  }

  #play(target: Recorder, steps: Step[], timestampWrites: GPUComputePassTimestampWrites | undefined): void {
    const label = this.label ?? "upsweep";
    const pass = isEncoder(target) ? target.beginComputePass({ label, timestampWrites }) : target;
    pass.pushDebugGroup(label);
    for (const { pipeline, groups, grid, indirect } of steps) {
      pass.setPipeline(pipeline);
      groups.forEach((group, index) => pass.setBindGroup(index, group));
      if (indirect) {
        pass.dispatchWorkgroupsIndirect(...indirect);
      } else {
        pass.dispatchWorkgroups(...grid);
      }
    }
    pass.popDebugGroup();
    if (pass !== target) {
      pass.end();
    }
  }
}
