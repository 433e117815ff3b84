// What all plans have in common.

/** A whole buffer, or some bytes of one. It needs the usage `STORAGE`, and its offset need only be that of an element. */
export type Binding = GPUBuffer | GPUBufferBinding;

/**
 * How many elements a recording takes: a number, or a `u32` that earlier work leaves on the GPU. That is clamped to the
 * plan's capacity and to the input. Without one, the whole input is taken.
 */
export type Len = number | Binding;

/** In an encoder, a plan makes a compute pass of its own. In your pass, it leaves its pipeline and bind groups set. */
export type Recorder = GPUCommandEncoder | GPUComputePassEncoder;

/** The numbers of 32 and 64 bits. */
export type Word = "u32" | "i32" | "f32" | "u64" | "i64" | "f64";

/** The numbers that a sort takes as keys. Those of 16 bits lie two to a word, and need no feature of the device. */
export type SortKey = Word | "u16" | "i16" | "f16" | "bf16";

/** Any number. */
export type NumberType = SortKey | "u8" | "i8";

/** An element that need not be a number: a type, or a size in bytes that is a multiple of 4. */
export type Item = Word | number;

/** What a variable of your WGSL is bound to. A typed array is copied when it is recorded. */
export type Resource = Binding | ArrayBufferView | GPUTexture | GPUTextureView;

export interface PlanOptions {
  /** Names the plan's pass and its debug group, and starts the message of each of its errors. */
  label?: string;
}

export interface Capacity extends PlanOptions {
  /** The most elements that one recording takes. */
  capacity: number;
}

export interface RecordOptions {
  /** The resources of the variables that the plan's WGSL declares in `@group(1)`, by their names. */
  arguments?: Record<string, Resource>;
  /** Times the pass that the plan makes in an encoder. */
  timestampWrites?: GPUComputePassTimestampWrites;
}

/** Work whose kernels are compiled and whose scratch is allocated. */
export interface Plan<Arguments, Target = Recorder> {
  /** The device memory that the plan holds. */
  readonly scratchBytes: number;

  /**
   * Adds the work to `target`. It never submits, waits or compiles, and may be called many times for one submission.
   * A mistake in the arguments throws, and leaves `target` as it was.
   */
  record(target: Target, args: Arguments & RecordOptions): void;

  /** Frees the scratch. Submit what has been recorded first. */
  destroy(): void;
}
