// Seeded inputs, and plain loops to check a GPU against.

/** A generator of 32-bit words (Marsaglia's xorshift). */
export function randomWords(seed) {
  let state = Math.imul(seed, 0x9e3779b1) | 1;
  return () => {
    state ^= state << 13;
    state ^= state >>> 17;
    state ^= state << 5;
    return state >>> 0;
  };
}

/** An array of any bits, which for floats includes NaNs, infinities and subnormals. */
export function anyBits(Type, len, seed = 1) {
  const words = Uint32Array.from({ length: Math.ceil((len * Type.BYTES_PER_ELEMENT) / 4) }, randomWords(seed));
  return new Type(words.buffer, 0, len);
}

/** Whole numbers from 0 up to `bound`. */
export function below(Type, len, bound, seed = 1) {
  const next = randomWords(seed);
  return Type.from({ length: len }, () => next() % bound);
}

/** Uniform in [0.1, 100), as the depths of a scene are. */
export function depths(len, seed = 1) {
  const next = randomWords(seed);
  return Float32Array.from({ length: len }, () => 0.1 + (99.8 * next()) / 2 ** 32);
}

/** The order of a stable sort in which -0 equals +0 and NaNs go last. */
export function stableOrder(keys, descending = false) {
  const compare = (a, b) => (a < b ? -1 : a > b ? 1 : Number.isNaN(a) - Number.isNaN(b));
  const places = Array.from(keys, (_, at) => at);
  return Uint32Array.from(places.sort((a, b) => (descending ? -1 : 1) * compare(keys[a], keys[b])));
}

/** The elements at these places. They are copied as bytes, since reading a NaN may change its bits. */
export function gathered(array, places) {
  const [size, bytes] = [array.BYTES_PER_ELEMENT, bytesOf(array)];
  const result = new Uint8Array(places.length * size);
  result.forEach((_, at) => (result[at] = bytes[places[Math.floor(at / size)] * size + (at % size)]));
  return new array.constructor(result.buffer);
}

/** An inclusive scan. */
export function scanned(array, combine = (earlier, later) => earlier + later) {
  const result = array.slice();
  for (let at = 1; at < result.length; at++) {
    result[at] = combine(result[at - 1], result[at]);
  }
  return result;
}

export function segmentsOf(array, offsets) {
  return Array.from(offsets.slice(1), (end, at) => array.slice(offsets[at], end));
}

export function counted(samples, bins, binOf) {
  const counts = new Uint32Array(bins);
  samples.forEach((sample, at) => counts[binOf(sample, at)]++);
  return counts;
}

export function bytesOf(array) {
  return new Uint8Array(array.buffer, array.byteOffset, array.byteLength);
}

/** Throws unless `found` has the very bits of `expected`, which may be a plain array of its numbers. */
export function expectSame(found, expected) {
  const typed = ArrayBuffer.isView(expected) ? expected : found.constructor.from(expected);
  if (found.byteLength !== typed.byteLength) {
    throw new Error(`there are ${found.length} elements, not ${typed.length}`);
  }
  const wanted = bytesOf(typed);
  const byte = bytesOf(found).findIndex((own, at) => own !== wanted[at]);
  if (byte >= 0) {
    const at = Math.floor(byte / found.BYTES_PER_ELEMENT);
    throw new Error(`element ${at} of ${found.length} is ${found[at]}, not ${typed[at]}`);
  }
}
