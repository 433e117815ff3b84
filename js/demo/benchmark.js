// Times plans on data that is already on the GPU. The check page and `bench/dawn.js` both use it.

import { depths } from "./reference.js";

/** A batch of recordings must take this long, so that submitting it and waiting for it hardly count. */
const BATCH_MS = 60;
const BATCHES = 3;
/** A GPU's clock falls while it is idle, and takes about this long to rise again. */
const WARM_UP_MS = 1000;

/** Each gives a plan for `n` elements, and its arguments. No run changes its input, so all have the same work. */
export const CASES = {
  "sort-depths": async (upsweep, n, [keys, values, sortedKeys, sortedValues]) => [
    await upsweep.sort({ key: "f32", value: "u32", capacity: n }),
    { keys, values, sortedKeys, sortedValues },
  ],
  "scan-u32": async (upsweep, n, [input, output]) => [
    await upsweep.scan({ type: "u32", capacity: n }),
    { input, output },
  ],
  "select-f32": async (upsweep, n, [input, output, count]) => [
    await upsweep.select({ type: "f32", capacity: n }),
    { input, keep: { tested: input, predicate: { less: 50 } }, output, count },
  ],
};

/** Gives what `work` does with a case's plan and arguments, and then destroys those. */
async function withCase(upsweep, name, n, work) {
  const usage = GPUBufferUsage.STORAGE | GPUBufferUsage.COPY_DST;
  const buffers = Array.from({ length: 4 }, () => upsweep.device.createBuffer({ size: 4 * n, usage }));
  upsweep.device.queue.writeBuffer(buffers[0], 0, depths(n));
  const [plan, args] = await CASES[name](upsweep, n, buffers);
  const result = await work(plan, args);
  [plan, ...buffers].forEach((owned) => owned.destroy());
  return result;
}

/** Calls `record` so many times with one pass. It gives the commands, and the milliseconds that each call took. */
function recordMany(device, runs, record) {
  const encoder = device.createCommandEncoder();
  const pass = encoder.beginComputePass();
  const begun = performance.now();
  for (let run = 0; run < runs; run++) {
    record(pass, run);
  }
  const ms = (performance.now() - begun) / runs;
  pass.end();
  return { commands: encoder.finish(), ms };
}

async function bestOf(batch) {
  let best = Infinity;
  for (let turn = 0; turn < BATCHES; turn++) {
    best = Math.min(best, await batch());
  }
  return best;
}

/** The milliseconds that one run takes on the GPU. `record` records so many runs, and gives the function that submits them. */
export async function timeBatches(device, record) {
  async function batch(runs) {
    const submit = record(runs);
    const begun = performance.now();
    submit();
    await device.queue.onSubmittedWorkDone();
    return (performance.now() - begun) / runs;
  }
  await batch(1);
  let runs = 1;
  while ((await batch(runs)) * runs < BATCH_MS && runs < 1024) {
    runs *= 4;
  }
  for (const warm = performance.now() + WARM_UP_MS; performance.now() < warm;) {
    await batch(runs);
  }
  return bestOf(() => batch(runs));
}

/** The same for one of the cases. */
export function measure(upsweep, name, n) {
  const { device } = upsweep;
  return withCase(upsweep, name, n, (plan, args) =>
    timeBatches(device, (runs) => {
      const { commands } = recordMany(device, runs, (pass) => plan.record(pass, args));
      return () => device.queue.submit([commands]);
    }),
  );
}

/** The milliseconds of JavaScript that recording a sort of 2^20 pairs takes: as before, and with a new length each time. */
export function measureRecording(upsweep) {
  const n = 2 ** 20;
  return withCase(upsweep, "sort-depths", n, async (plan, args) => {
    const time = (argsOf) =>
      bestOf(async () => {
        await upsweep.device.queue.onSubmittedWorkDone();
        return recordMany(upsweep.device, 200, (pass, run) => plan.record(pass, argsOf(run))).ms;
      });
    return { again: await time(() => args), anew: await time((run) => ({ ...args, len: n - run })) };
  });
}
