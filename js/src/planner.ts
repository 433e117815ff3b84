// The Rust planner, as WebAssembly, and the plain data that it gives. `crates/upsweep-js` is the other side.

import * as primitives from "../wasm/primitives.js";

/** What each of the three modules has. */
export interface Planner {
  build(device: string, name: string, options: string): Planned;
}

/** A plan on Rust's side. Both methods give JSON. */
export interface Planned {
  /** Gives `Resources`. */
  resources(): string;
  /** Gives a list of `Dispatch`. */
  record(args: string): string;
  free(): void;
}

/** From 0 up, a place among a recording's own buffers. From -1 down, a place among the plan's. */
export type BufferNumber = number;

/** A variable that the caller's WGSL declares in bind group 1. A texture has no address space. */
export interface Variable {
  name: string;
  binding: number;
  space: "uniform" | "storage" | null;
}

export interface Kernel {
  name: string;
  wgsl: string;
  variables: Variable[];
}

export interface Scratch {
  name: string;
  bytes: number;
  /** The words that it starts with. */
  contents: number[];
  isIndirect: boolean;
}

export interface Resources {
  kernels: Kernel[];
  buffers: Scratch[];
  /** The fewest bytes of each variable, by its name. */
  variableSizes: Record<string, number>;
  /** For the codec: the buffer that a texture is copied to or from. */
  rows: [buffer: BufferNumber, bytesPerRow: number] | null;
}

export type Dispatch = [
  kernel: number,
  /** An empty or unused slice has no buffer. */
  bindings: [binding: number, buffer: BufferNumber | null, offset: number, size: number][],
  params: number[],
  grid: [number, number],
  indirect: [buffer: BufferNumber, offset: number] | null,
];

interface Bindings {
  default(options: { module_or_path: URL | Uint8Array }): Promise<unknown>;
}

/** The part of Node that reads a file. Importing it instead would trouble every bundler. */
declare const process: { getBuiltinModule(name: "fs"): { readFileSync(url: URL): Uint8Array } };

/** Makes a function that loads a module the first time that it is called. After a failure it tries again. */
export function loader<Module extends Bindings>(bindings: () => Promise<Module>, url: URL): () => Promise<Module> {
  let loading: Promise<Module> | undefined;
  const load = async (): Promise<Module> => {
    const module = await bindings();
    // Node cannot fetch a file.
    const source = url.protocol === "file:" ? process.getBuiltinModule("fs").readFileSync(url) : url;
    await module.default({ module_or_path: source });
    return module;
  };
  return () =>
    (loading ??= load().catch((cause: unknown) => {
      loading = undefined;
      throw new Error(`cannot load ${url.href}: ${String(cause)}`, { cause });
    }));
}

export const loadPrimitives = loader(
  () => Promise.resolve(primitives),
  new URL("../wasm/primitives_bg.wasm", import.meta.url),
);

/** It holds a WGSL compiler's front end, so it is downloaded only by an app that brings its own WGSL. */
export const loadSnippets = loader(
  () => import("../wasm/snippets.js"),
  new URL("../wasm/snippets_bg.wasm", import.meta.url),
);
