// What the cases share. They run in Chromium and in Node, so this uses neither's own modules.

import { anyBits, bytesOf, expectSame } from "../../demo/reference.js";

/** Where an array starts in its buffer. It is no multiple of a binding's alignment. */
const START = 24;

export function expect(condition, message) {
  if (!condition) {
    throw new Error(message);
  }
}

/** Checks that `work` throws or rejects, with a message that has `text`. */
export async function expectError(text, work) {
  let message = "no error";
  try {
    await work();
  } catch (error) {
    message = error.message;
  }
  expect(message.includes(text), `wanted "${text}", but got "${message}"`);
}

export class Tools {
  constructor(upsweep) {
    this.device = upsweep.device;
  }

  buffer(array, usage = GPUBufferUsage.STORAGE) {
    const size = Math.ceil(array.byteLength / 4) * 4;
    const buffer = this.device.createBuffer({ size, usage: usage | GPUBufferUsage.COPY_SRC, mappedAtCreation: true });
    new Uint8Array(buffer.getMappedRange()).set(bytesOf(array));
    buffer.unmap();
    return buffer;
  }

  /** A binding of `array` between guards. Its `expect` checks how it now begins, and that all else is as it was. */
  placed(array) {
    const before = anyBits(Uint8Array, Math.ceil((START + array.byteLength + 16) / 8) * 8, 99);
    before.set(bytesOf(array), START);
    const buffer = this.buffer(before);
    const expect = async (expected) => {
      const whole = before.slice();
      whole.set(bytesOf(ArrayBuffer.isView(expected) ? expected : array.constructor.from(expected)), START);
      expectSame(await this.read(buffer, array.constructor), new array.constructor(whole.buffer));
    };
    return { buffer, offset: START, size: array.byteLength, expect };
  }

  blank(Type, len) {
    return this.placed(anyBits(Type, len, 98));
  }

  word(value) {
    return this.placed(Uint32Array.of(value));
  }

  texture(format, [width, height], texels) {
    const { COPY_DST, COPY_SRC, TEXTURE_BINDING } = GPUTextureUsage;
    const texture = this.device.createTexture({
      format,
      size: [width, height],
      usage: COPY_DST | COPY_SRC | TEXTURE_BINDING,
    });
    if (texels) {
      this.device.queue.writeTexture({ texture }, texels, { bytesPerRow: texels.byteLength / height }, [width, height]);
    }
    return texture;
  }

  submit(record) {
    const encoder = this.device.createCommandEncoder();
    record(encoder);
    this.device.queue.submit([encoder.finish()]);
  }

  submitPass(record) {
    this.submit((encoder) => {
      const pass = encoder.beginComputePass();
      record(pass);
      pass.end();
    });
  }

  async read(buffer, Type) {
    const staging = this.device.createBuffer({
      size: buffer.size,
      usage: GPUBufferUsage.MAP_READ | GPUBufferUsage.COPY_DST,
    });
    this.submit((encoder) => encoder.copyBufferToBuffer(buffer, 0, staging, 0, buffer.size));
    await staging.mapAsync(GPUMapMode.READ);
    return new Type(staging.getMappedRange().slice(0));
  }

  /** Its rows must have a multiple of 256 bytes. */
  readTexture(texture) {
    const { width, height } = texture;
    const bytesPerRow = (texture.format === "rgba16float" ? 8 : 4) * width;
    const buffer = this.buffer(new Uint8Array(bytesPerRow * height), GPUBufferUsage.COPY_DST);
    this.submit((encoder) => encoder.copyTextureToBuffer({ texture }, { buffer, bytesPerRow }, [width, height]));
    return this.read(buffer, Uint8Array);
  }
}
