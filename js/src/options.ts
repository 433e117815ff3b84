// The options of each plan, and the arguments of its recordings.

import type { Binding, Capacity, Item, Len, NumberType, Plan, PlanOptions, SortKey, Word } from "./types.js";

export interface Order {
  /** Reverses the order, so NaNs come first. Equal keys still stay in input order. */
  descending?: boolean;
  /** Compares only these bits of each key, which takes a pass for every eight. The top bits give a coarse sort. */
  bits?: [start: number, end: number];
}

export interface SortOptions extends Capacity, Order {
  key: SortKey;
  /** What moves with each key, if anything does. */
  value?: Item;
}

export type Sort = Plan<{
  keys: Binding;
  values?: Binding;
  /** In place of `values`, where those are `u32`: it gets the place that each key came from. */
  indices?: Binding;
  /** With this, the input stays as it is. */
  sortedKeys?: Binding;
  /** It goes with `sortedKeys` and `values`. */
  sortedValues?: Binding;
  len?: Len;
}>;

export interface Segments {
  /** One more `u32` than there are segments, rising from 0. */
  offsets: Binding;
  /** How many segments there are. */
  segments?: Len;
}

export type SegmentedSort = Plan<{ keys: Binding; values?: Binding } & Segments>;

export interface SortByOptions extends Capacity, Order {
  /** That of a record. */
  type: Item;
  key: Word;
  /** It has `fn key(record, index: u32)`, and may have `fn keep(record, index: u32) -> bool`. Both may omit `index`. */
  wgsl: string;
}

export type SortBy = Plan<{
  records: Binding;
  /** It gets the indices of the kept records, in order, and needs room for all. */
  indices: Binding;
  /** It gets their number. */
  count: Binding;
  /** It gets their keys. */
  keys?: Binding;
  len?: Len;
}>;

export interface TopKOptions extends Capacity, Order {
  key: SortKey;
  /** How many of the first keys of a sort to find. */
  top: number;
  /** Takes the keys as rows of this length, and finds up to 1,024 in each. */
  rows?: number;
}

export type TopK = Plan<{ keys: Binding; output: Binding; indices: Binding; len?: Len }>;

/** A test of a number: one bound, a lower and an upper one, or `equal`. NaN passes none, unless `not` is set. */
export interface Predicate {
  greater?: number | bigint;
  greaterOrEqual?: number | bigint;
  less?: number | bigint;
  lessOrEqual?: number | bigint;
  equal?: number | bigint;
  /** Gives the opposite test. */
  not?: boolean;
}

/** Keeps the elements whose entry in `mask` is not zero, or whose entry in `tested` passes. The type is the plan's by default. */
export type Keep = ({ mask: Binding } | { tested: Binding; predicate: Predicate }) & { type?: NumberType };

export interface SelectOptions extends Capacity {
  type: Item;
}

/** Each output needs room for all elements. `count` gets the number that are kept, and `rest` the others. */
type Selected<Indexed> = ({ input: Binding; output: Binding; rest?: Binding } | ({ indices: Binding } & Indexed)) & {
  count: Binding;
  len?: Len;
};

export type Select = Plan<Selected<unknown> & { keep: Keep }>;

export interface SelectWithOptions extends SelectOptions {
  /** It has `fn keep(element, index: u32) -> bool`, which may omit `index`. */
  wgsl: string;
}

export type SelectWith = Plan<Selected<{ input: Binding }>>;

export type Op = "sum" | "min" | "max";

/** The input of a reduction or a histogram: up to `capacity` elements, or a texture. */
type Source =
  | Capacity
  | (PlanOptions & {
      /** WGSL with `fn transform(texel: vec4f, place: vec2u)`, which gives an element of 32 bits and may omit `place`. */
      texture: string;
    });

type Input = { input: Binding; len?: Len } | { texture: GPUTexture | GPUTextureView };

export type ReduceOptions = Source & {
  type: Word | "f16" | "bf16";
  /** The default is a sum. A wide sum has 64 bits, or 128 for 64-bit integers. An index is a `u32`. */
  op?: Op | "wideSum" | "argmin" | "argmax";
};

export type Reduce = Plan<Input & { output: Binding }>;

export interface BuiltIn extends Capacity {
  type: Word;
  /** The default is a sum. */
  op?: Op;
}

export interface OwnOperator extends Capacity {
  /** That of an element of the input. */
  type: Item;
  /** It has an associative `fn combine(earlier, later)`, and may have `fn transform(element, index: u32)`. */
  wgsl: string;
  /** The value that changes nothing when it is combined. It has up to 32 bytes, and gives the size of a result. */
  identity: ArrayBufferView;
}

export interface Prefix {
  /** Leaves each element out of its own result. */
  exclusive?: boolean;
}

/** `output` may be `input`. `total` gets all elements combined. */
export type Scan = Plan<{ input: Binding; output: Binding; total?: Binding; len?: Len }>;
export type ReduceWith = Plan<{ input: Binding; output: Binding; len?: Len }>;
export type ScanWith = ReduceWith;
export type SegmentedReduce = Plan<{ input: Binding; output: Binding } & Segments>;
export type SegmentedScan = SegmentedReduce;

/** Even bins, over a range or else over that of the samples; or bins between edges. The last bin is closed. */
export type Bins = ({ count: number; range?: [low: number, high: number] } | { edges: number[] }) & {
  /** Counts the samples below and above in the first bin and the last. Otherwise they are dropped, as NaN always is. */
  clamped?: boolean;
};

export interface HistogramLayout {
  /** The default is a bin for each value of an integer of 8 or 16 bits. */
  bins?: Bins;
  /** Counts 1 to 4 interleaved channels apart. */
  channels?: number;
  /** Counts only the first `width` pixels of every `stride` samples. */
  rows?: { width: number; stride: number };
  /** Each bin counts itself and all before it. */
  cumulative?: boolean;
}

export type HistogramOptions = Source &
  HistogramLayout & {
    type: NumberType;
    /** Those, from 0 to 100, that a recording can write too. */
    percentiles?: number[];
  };

export type Histogram = Plan<
  Input & {
    /** A `u32` for each bin of one channel, and then of the next. */
    counts: Binding;
    /** For bins with no given range: it gets the lowest and the highest finite samples, in 32 bits each. */
    range?: Binding;
    /** It gets an `f32` for each of the plan's percentiles. */
    percentiles?: Binding;
  }
>;

export interface IndirectArgsOptions extends PlanOptions {
  /** The count is clamped to this. Give the capacity of the plans that take the same count. */
  capacity?: number;
}

export type IndirectArgs = Plan<
  { count: Binding; args: Binding } & (
    | { indirect: "dispatch"; perWorkgroup: number }
    | { indirect: "draw" | "drawIndexed" }
    | { indirect: "drawInstances"; vertices: number }
    | { indirect: "drawIndexedInstances"; indices: number }
  )
>;
