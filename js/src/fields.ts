// Options and arguments, as the JSON that the planner reads. `fields.rs` is the other side.

import { checkedRange, isBinding } from "./webgpu.js";

/** Each binding becomes a range of one of `buffers`, to which its buffer is added. */
export function toJson(fields: unknown, buffers: GPUBuffer[] = []): string {
  const replace = (name: string, value: unknown): unknown => {
    // JSON has neither of these.
    if (typeof value === "bigint" || (typeof value === "number" && !Number.isFinite(value))) {
      return String(value);
    }
    if (isBinding(value)) {
      const { buffer, offset, size } = checkedRange(name, value, "STORAGE");
      if (!buffers.includes(buffer)) {
        buffers.push(buffer);
      }
      // A binding has whole words, so a buffer's last odd bytes are out of reach.
      const end = Math.max(offset, Math.min(offset + size, buffer.size - (buffer.size % 4)));
      return { $binding: [buffers.indexOf(buffer), offset, end] };
    }
    if (ArrayBuffer.isView(value)) {
      throw new TypeError(
        `\`${name}\` cannot be a typed array: a plan takes buffers, and \`upsweep.arrays\` takes arrays`,
      );
    }
    return value;
  };
  return JSON.stringify(fields ?? {}, replace);
}
