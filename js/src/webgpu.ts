// What WebGPU fixes. Node's `webgpu` package sets no globals, so flags are spelt out, and no type is told by `instanceof`.

import type { Binding } from "./types.js";

export const BUFFER = { MAP_READ: 0x1, COPY_SRC: 0x4, COPY_DST: 0x8, UNIFORM: 0x40, STORAGE: 0x80, INDIRECT: 0x100 };
export const TEXTURE = { COPY_SRC: 0x1, COPY_DST: 0x2, TEXTURE_BINDING: 0x4 };
export const MAP_MODE_READ = 0x1;

/** A binding may start at any multiple of this many bytes, on every device. */
export const ALIGNMENT = 256;

/** Whether `value` is an object that has this property. */
export function has(value: unknown, property: string): boolean {
  return typeof value === "object" && value !== null && property in value;
}

export function isBuffer(value: unknown): value is GPUBuffer {
  return has(value, "mapAsync");
}

export function isBinding(value: unknown): value is Binding {
  return isBuffer(value) || (has(value, "buffer") && isBuffer((value as GPUBufferBinding).buffer));
}

export function isTexture(value: unknown): value is GPUTexture {
  return has(value, "createView");
}

/** A view has no method to tell it by. */
export function isTextureView(value: unknown): value is GPUTextureView {
  return has(value, "label") && !isBuffer(value) && !isTexture(value);
}

export function isEncoder(value: unknown): value is GPUCommandEncoder {
  return has(value, "beginComputePass");
}

export function bytesOf(view: ArrayBufferView): Uint8Array {
  return new Uint8Array(view.buffer, view.byteOffset, view.byteLength);
}

/** The part of a buffer that a binding stands for. WebGPU itself would find its faults only at submission. */
export function checkedRange(name: string, binding: Binding, usage: keyof typeof BUFFER): Required<GPUBufferBinding> {
  const {
    buffer,
    offset = 0,
    size = buffer.size - offset,
  }: GPUBufferBinding = isBuffer(binding) ? { buffer: binding } : binding;
  if (!(buffer.usage & BUFFER[usage])) {
    throw new TypeError(`\`${name}\` was created without the ${usage} usage`);
  }
  if (!Number.isInteger(offset) || !Number.isInteger(size) || offset < 0 || size < 0 || offset + size > buffer.size) {
    throw new RangeError(
      `\`${name}\` has the offset ${offset} and the size ${size}, but its buffer has ${buffer.size} bytes`,
    );
  }
  return { buffer, offset, size };
}

export function checkTextureUsage(name: string, texture: GPUTexture, usage: keyof typeof TEXTURE): void {
  if (!(texture.usage & TEXTURE[usage])) {
    throw new TypeError(`\`${name}\` was created without the ${usage} usage`);
  }
}
