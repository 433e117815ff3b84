// Times the package through Dawn, in the form of `upsweep bench --json`. With `--default-limits` it asks for no more.
//
//   node bench/dawn.js [--default-limits] [N...]

import { parseArgs } from "node:util";

import { Upsweep } from "upsweep";
import { create, globals } from "webgpu";

import { CASES, measure, measureRecording } from "../demo/benchmark.js";
import { depths, expectSame, stableOrder } from "../demo/reference.js";

Object.assign(globalThis, globals);
const { values, positionals } = parseArgs({
  options: { "default-limits": { type: "boolean" } },
  allowPositionals: true,
});

const gpu = create([]);
const adapter = await gpu.requestAdapter({ powerPreference: "high-performance" });
const { requiredFeatures, requiredLimits } = Upsweep.requirements(adapter);
const device = await adapter.requestDevice({
  requiredFeatures,
  requiredLimits: values["default-limits"] ? {} : requiredLimits,
});
const upsweep = await Upsweep.create(device);
console.error(`${adapter.info.device}, ${upsweep.subgroups ? "with" : "without"} subgroups`);

for (const n of positionals.length > 0 ? positionals.map(Number) : [2 ** 20, 6_000_000]) {
  expectSame(await upsweep.arrays.argsort(depths(n)), stableOrder(depths(n)));
  for (const name of Object.keys(CASES)) {
    console.log(JSON.stringify({ who: "upsweep-js", case: name, n, ms: await measure(upsweep, name, n) }));
  }
}
for (const [how, ms] of Object.entries(await measureRecording(upsweep))) {
  console.log(JSON.stringify({ who: "upsweep-js", case: `record-sort-${how}`, n: 2 ** 20, ms }));
}
device.destroy();
// Dawn keeps Node running for as long as its instance lives.
process.exit();
