// A worker has no import map.
import { Upsweep } from "/node_modules/upsweep/dist/index.js";

const upsweep = await Upsweep.create(await (await navigator.gpu.requestAdapter()).requestDevice());
postMessage([...(await upsweep.arrays.sort(Float32Array.of(3, -1, 2)))]);
