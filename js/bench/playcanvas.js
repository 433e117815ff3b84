// The peer of `sort-depths`: both of PlayCanvas's radix sorts, through Dawn. Positive floats order as their bits do.
//
//   npm install --no-save playcanvas && node bench/playcanvas.js [N...]

import * as pc from "playcanvas";
import { create, globals } from "webgpu";

import { timeBatches } from "../demo/benchmark.js";
import { depths, expectSame } from "../demo/reference.js";

// The engine wants a page, though nothing is drawn.
const navigator = { gpu: create([]), userAgent: "" };
Object.assign(globalThis, globals, { window: { navigator, matchMedia: () => ({ matches: false }) } });
Object.defineProperty(globalThis, "navigator", { value: navigator });
const canvas = { width: 1, height: 1, getContext: () => ({ configure() {} }), getBoundingClientRect: () => canvas };
const device = await pc.createGraphicsDevice(canvas, { deviceTypes: ["webgpu"] });

// Its Onesweep is only for NVIDIA's GPUs, where it is the default.
const kinds = { playcanvas: pc.RADIX_SORT_AUTO, "playcanvas-portable": pc.RADIX_SORT_PORTABLE };
const sizes = process.argv.length > 2 ? process.argv.slice(2).map(Number) : [2 ** 20, 6_000_000];
for (const [who, kind] of Object.entries(kinds)) {
  for (const n of sizes) {
    const [keys, values] = [0, 1].map(() => new pc.StorageBuffer(device, 4 * n, pc.BUFFERUSAGE_COPY_DST));
    keys.write(0, depths(n));
    const sorter = new pc.ComputeRadixSort(device, { kind });
    const ms = await timeBatches(device.wgpu, (runs) => {
      for (let run = 0; run < runs; run++) {
        sorter.sort(keys, n, 32, values);
      }
      return () => device.submit();
    });
    expectSame(await sorter.sortedKeys.read(0, 4 * n, new Float32Array(n), true), depths(n).sort());
    console.log(JSON.stringify({ who, case: "sort-depths", n, ms }));
    [sorter, keys, values].forEach((owned) => owned.destroy());
  }
}
// Dawn keeps Node running for as long as its instance lives.
process.exit();
