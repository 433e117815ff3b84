// The planner alone, for devices and sizes that no software adapter has. Its sizes have 32 bits, and must not overflow.

import assert from "node:assert/strict";
import { test } from "node:test";

import { randomWords } from "../demo/reference.js";
import { loadPrimitives } from "../dist/planner.js";

const planner = await loadPrimitives();
const LIMITS = { threads: 1024, workgroupBytes: 49152, maxBytes: 2 ** 32 - 1, maxGroups: 65535, subgroups: true };
const DEVICES = ["nvidia", "amd", "intel", "apple", "arm"].map((vendor) => JSON.stringify({ ...LIMITS, vendor }));

const binding = (number, bytes) => ({ $binding: [number, 0, bytes] });

/** Each plan's name, its options, and its arguments for `n` elements. */
function plansOf(n) {
  const [first, second, third, word] = [4 * n, 4 * n, 4 * n, 4].map((bytes, number) => binding(number, bytes));
  const keep = { tested: first, predicate: { less: 1 } };
  return [
    ["sort", { key: "f32", value: "u32" }, { keys: first, values: second, len: word }],
    ["segmentedSort", { key: "f32" }, { keys: first, offsets: second }],
    ["topK", { key: "f32", top: 50 }, { keys: first, output: second, indices: third, len: word }],
    ["topK", { key: "f32", top: 5000 }, { keys: first, output: second, indices: third }],
    ["select", { type: "f32" }, { input: first, keep, output: second, count: word }],
    ["scan", { type: "f32" }, { input: first, output: first, len: word }],
    ["segmentedScan", { type: "u32" }, { input: first, offsets: second, output: third }],
    ["reduce", { type: "u32" }, { input: first, output: word }],
    ["histogram", { type: "f32", bins: { count: 1 } }, { input: first, counts: second, len: word }],
  ].map(([name, options, args]) => [name, { ...options, capacity: n }, args]);
}

function dispatchesOf(device, name, options, args) {
  const plan = planner.build(device, name, JSON.stringify(options));
  try {
    return JSON.parse(plan.record(JSON.stringify(args)));
  } finally {
    plan.free();
  }
}

test("every plan takes its largest capacity on every vendor's row", () => {
  for (const device of DEVICES) {
    for (const plan of [2 ** 24, 2 ** 29 - 1].flatMap(plansOf)) {
      assert.doesNotThrow(
        () => assert.ok(dispatchesOf(device, ...plan).length > 0),
        `${device} ${JSON.stringify(plan)}`,
      );
    }
  }
});

test("a vendor gets its own tile shapes", () => {
  const [name, options, args] = plansOf(2 ** 24).find(([name]) => name === "select");
  // A dispatch's grid is its fourth part.
  const tiles = DEVICES.map((device) => dispatchesOf(device, name, options, args).at(-1)[3][0]);
  assert.deepEqual(
    tiles,
    [256 * 32, 256 * 32, 256 * 24, 256 * 32, 128 * 24].map((tile) => Math.ceil(2 ** 24 / tile)),
  );
});

test("fuzzed options and arguments give errors, and never a trap", () => {
  const next = randomWords(7);
  const pick = (list) => list[next() % list.length];
  const numbers = [0, 1, 2, 3, 8, 1025, 2 ** 20, 2 ** 29, 2 ** 30, 2 ** 31, 2 ** 32 - 4, 2 ** 32 - 1, -1, 0.5, "NaN"];
  const names = [
    "capacity",
    "value",
    "type",
    "key",
    "top",
    "rows",
    "bits",
    "bins",
    "channels",
    "percentiles",
    "op",
    "len",
    "segments",
    "keys",
    "input",
    "output",
    "offsets",
  ];
  const values = [
    () => pick(numbers),
    () => pick(numbers),
    () => pick(["u8", "f16", "u64", "f64", "min", "wideSum", null, true]),
    () => [pick(numbers), pick(numbers)],
    () => pick([{ count: pick(numbers) }, { width: pick(numbers), stride: pick(numbers) }, { edges: [] }]),
    () => binding(next() % 3, pick([0, 4, 2 ** 31, 2 ** 32, 2 ** 34 + 4])),
  ];
  let refused = 0;
  for (let turn = 0; turn < 3000; turn++) {
    const [name, ...objects] = pick(plansOf(pick([0, 5, 70_000])));
    const object = pick(objects);
    object[pick([...Object.keys(object), pick(names)])] = pick(values)();
    try {
      dispatchesOf(pick(DEVICES), name, ...objects);
    } catch (error) {
      assert.ok(!(error instanceof WebAssembly.RuntimeError), `${name} ${JSON.stringify(objects)}`);
      refused++;
    }
  }
  assert.ok(refused > 1000 && refused < 3000, `${refused} were refused`);
});
