// Runs the cases whose names match an argument, through Dawn. It reads the options of `open` from its input.

import { readFileSync } from "node:fs";

import { create, globals } from "webgpu";

import { NAMES, open } from "../cases/index.js";

Object.assign(globalThis, globals);
const run = await open(create([]), JSON.parse(readFileSync(0, "utf8")));
for (const name of NAMES.filter((name) => new RegExp(process.argv[2]).test(name))) {
  console.log(name);
  await run(name);
}
// Dawn keeps Node running for as long as its instance lives.
process.exit();
