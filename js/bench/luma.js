// The second peer of `sort-depths`: luma.gl's radix sort, through Dawn. Positive floats order as their bits do.
//
//   npm install --no-save @luma.gl/{core,engine,gpgpu,shadertools,webgpu} && node bench/luma.js [N...]

import { Buffer } from "@luma.gl/core";
import { GPUCommandGraph, GPUSort } from "@luma.gl/gpgpu/gpu-core";
import { webgpuAdapter } from "@luma.gl/webgpu";
import { create, globals } from "webgpu";

import { timeBatches } from "../demo/benchmark.js";
import { depths, expectSame } from "../demo/reference.js";

Object.assign(globalThis, globals);
Object.defineProperty(globalThis, "navigator", { value: { gpu: create([]), userAgent: "" } });
const device = await webgpuAdapter.create({ featureLevel: "max", powerPreference: "high-performance" });

const sizes = process.argv.length > 2 ? process.argv.slice(2).map(Number) : [2 ** 20, 6_000_000];
for (const n of sizes) {
  const graph = new GPUCommandGraph(device);
  const layout = { byteLength: 4 * n, usage: Buffer.STORAGE | Buffer.COPY_SRC | Buffer.COPY_DST };
  const buffers = Array.from({ length: 4 }, () => device.createBuffer(layout));
  buffers[0].write(depths(n));
  const [keys, values, outputKeys, outputValues] = buffers.map((buffer, at) =>
    graph.createDataView(graph.importBuffer({ id: `${at}`, ...layout }, buffer), { format: "uint32", length: n }),
  );
  new GPUSort({ keys, values, outputKeys, outputValues, algorithm: "radix" }).addToGraph(graph);
  const compiled = graph.compile();
  const ms = await timeBatches(device.handle, (runs) => {
    const encoder = device.createCommandEncoder();
    for (let run = 0; run < runs; run++) {
      compiled.encode(encoder, { parameters: undefined });
    }
    const commands = encoder.finish();
    return () => device.submit(commands);
  });
  expectSame(new Float32Array((await buffers[2].readAsync()).buffer), depths(n).sort());
  console.log(JSON.stringify({ who: "luma.gl", case: "sort-depths", n, ms }));
  [compiled, ...buffers].forEach((owned) => owned.destroy());
}
// Dawn keeps Node running for as long as its instance lives.
process.exit();
