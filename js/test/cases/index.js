import { Upsweep } from "upsweep";

import { KNOWN_ANSWERS } from "../../demo/known-answers.js";
import codec from "./codec.js";
import errors from "./errors.js";
import plans from "./plans.js";
import { expect, Tools } from "./tools.js";

const known = Object.entries(KNOWN_ANSWERS).map(([name, check]) => [
  `known answer: ${name}`,
  ({ arrays }) => check(arrays),
]);
const CASES = { ...Object.fromEntries(known), ...plans, ...errors, ...codec };

export const NAMES = Object.keys(CASES);

/**
 * Opens a device, and gives the function that runs a case on it. Without subgroups it has the default limits too. With
 * a `vendor`, upsweep is told that the device is that one's, and so takes that row of the tuning table.
 */
export async function open(gpu, { subgroups, vendor, files }) {
  async function requestDevice() {
    const adapter = await gpu.requestAdapter();
    const device = await adapter.requestDevice(subgroups ? Upsweep.requirements(adapter) : {});
    return vendor ? Object.defineProperty(device, "adapterInfo", { value: { vendor } }) : device;
  }
  const upsweep = await Upsweep.create(await requestDevice());
  expect(upsweep.subgroups === subgroups, `subgroups are ${upsweep.subgroups ? "on" : "off"}`);
  return async (name) => {
    upsweep.device.pushErrorScope("validation");
    let refusal;
    try {
      await CASES[name](upsweep, new Tools(upsweep), requestDevice, files);
    } finally {
      refusal = await upsweep.device.popErrorScope();
    }
    expect(!refusal, `WebGPU refused something: ${refusal?.message}`);
  };
}
