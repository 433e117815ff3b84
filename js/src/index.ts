export type { Arrays, KeyArray, NumberArray, WordArray } from "./arrays.js";
export type * from "./options.js";
export type * from "./types.js";
export { Upsweep } from "./upsweep.js";
