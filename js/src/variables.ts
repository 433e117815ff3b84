// The resources of the variables that the caller's WGSL declares in bind group 1.

import type { Context } from "./context.js";
import type { Variable } from "./planner.js";
import type { Resource } from "./types.js";
import { BUFFER, bytesOf, checkedRange, checkTextureUsage, isBinding, isTexture, isTextureView } from "./webgpu.js";

/** A resource that has been checked. It is bound only if no earlier recording had the same. */
export interface Checked {
  /** It is the same for two resources only if they are. */
  key: string;
  bind(): GPUBindingResource;
}

/** `written` are the buffers of the recording's slices, which are all bound as writable. */
export function checkResource(
  context: Context,
  { name, space }: Variable,
  leastBytes: number,
  resource: Resource | undefined,
  written: GPUBuffer[],
): Checked {
  if (space === null) {
    if (isTexture(resource)) {
      checkTextureUsage(name, resource, "TEXTURE_BINDING");
      return { key: `${context.idOf(resource)}`, bind: () => resource.createView() };
    }
    if (isTextureView(resource)) {
      return { key: `${context.idOf(resource)}`, bind: () => resource };
    }
    throw new TypeError(`the variable \`${name}\` needs a GPUTexture or a GPUTextureView in \`arguments\``);
  }

  const { limits } = context.device;
  const [usage, mostBytes, alignment] =
    space === "uniform"
      ? (["UNIFORM", limits.maxUniformBufferBindingSize, limits.minUniformBufferOffsetAlignment] as const)
      : (["STORAGE", limits.maxStorageBufferBindingSize, limits.minStorageBufferOffsetAlignment] as const);
  const checkSize = (bytes: number): void => {
    if (bytes < leastBytes || bytes > mostBytes) {
      throw new RangeError(`the variable \`${name}\` needs ${leastBytes} to ${mostBytes} bytes, not ${bytes}`);
    }
  };
  if (ArrayBuffer.isView(resource)) {
    checkSize(resource.byteLength);
    const bind = (): GPUBufferBinding => ({ buffer: context.bufferOf(name, resource, BUFFER[usage]) });
    return { key: `[${bytesOf(resource).join()}]`, bind };
  }
  if (!isBinding(resource)) {
    throw new TypeError(`the variable \`${name}\` needs a buffer or a typed array in \`arguments\``);
  }
  const range = checkedRange(name, resource, usage);
  checkSize(range.size);
  if (range.offset % alignment !== 0) {
    throw new RangeError(
      `the variable \`${name}\` has an offset of ${range.offset}, which is no multiple of ${alignment}`,
    );
  }
  if (written.includes(range.buffer)) {
    throw new TypeError(`the buffer of the variable \`${name}\` also holds a slice of the call, which WebGPU forbids`);
  }
  return { key: `${context.idOf(range.buffer)}+${range.offset}+${range.size}`, bind: () => range };
}
