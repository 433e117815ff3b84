// The packed package, in each place where it is meant to work. `npm run build` must have run.

import assert from "node:assert/strict";
import { execFile, execFileSync } from "node:child_process";
import { rmSync } from "node:fs";
import { join } from "node:path";
import { after, describe, test } from "node:test";
import { promisify } from "node:util";
import { gzipSync } from "node:zlib";

import { build, createServer } from "vite";

import { NAMES } from "./cases/index.js";
import { install, launch, releasedFiles, ROOT, serve } from "./project.js";

const [folder, files] = [install(), releasedFiles()];
const [server, browser] = await Promise.all([serve(folder), launch()]);
after(async () => {
  await Promise.all([browser.close(), server.close()]);
  rmSync(folder, { recursive: true });
});

/** Opens a page for the length of a test, which then fails if the page has logged a fault. */
async function visit(t, url, { script, ...options } = {}) {
  const [page, faults] = [await browser.newPage(options), []];
  page.setDefaultTimeout(600_000);
  page.on("pageerror", (error) => faults.push(error.message));
  page.on("console", (message) => ["error", "warning"].includes(message.type()) && faults.push(message.text()));
  await page.addInitScript(script ?? "");
  await page.goto(new URL(url, server.url).href);
  t.after(async () => {
    await page.close();
    assert.deepEqual(faults, []);
  });
  return page;
}

async function inNode(options, pattern) {
  // Dawn refuses Debian 12's lavapipe, so by default it gets the SwiftShader that comes with Chromium.
  const env = {
    ...process.env,
    VK_ICD_FILENAMES: process.env.DAWN_DRIVER ?? "/usr/lib/chromium/vk_swiftshader_icd.json",
  };
  const running = promisify(execFile)("node", ["test/pages/in-node.js", pattern], { cwd: folder, env });
  running.child.stdin.end(JSON.stringify({ ...options, files }));
  return (await running).stdout.trim().split("\n");
}

describe("the package", { concurrency: 2 }, () => {
  for (const subgroups of [true, false]) {
    test(`in Chromium, ${subgroups ? "with subgroups" : "with no features and default limits"}`, async (t) => {
      const page = await visit(t, "test/pages/plain.html");
      const run = await page.evaluateHandle(
        async (json) => (await import("/test/cases/index.js")).open(navigator.gpu, JSON.parse(json)),
        JSON.stringify({ subgroups, files }),
      );
      for (const name of NAMES) {
        await t.test(name, () => run.evaluate((run, name) => run(name), name));
      }
    });
  }

  test("in Node, with the tile shapes of another vendor", async () => {
    const names = await inNode({ subgroups: true, vendor: "amd" }, "known answer|one sort|lost device|bad arguments");
    assert.equal(names.length, 13);
  });

  test("in a worker, where sorting downloads at most 250 KB gzipped", async (t) => {
    const page = await visit(t, "test/pages/plain.html");
    const { sorted } = await page.evaluate(async () => {
      const worker = new Worker("worker.js", { type: "module" });
      return {
        sorted: (await new Promise((onmessage, onerror) => Object.assign(worker, { onmessage, onerror }))).data,
      };
    });
    assert.deepEqual(sorted, [-1, 2, 3]);

    const urls = await page.evaluate(async () => {
      const { Upsweep } = await import("upsweep");
      const upsweep = await Upsweep.create(await (await navigator.gpu.requestAdapter()).requestDevice());
      await upsweep.sort({ key: "f32", value: "u32", capacity: 100 });
      return performance.getEntriesByType("resource").map(({ name }) => name);
    });
    const sizes = await Promise.all(urls.map(async (url) => gzipSync(await (await fetch(url)).arrayBuffer()).length));
    const bytes = sizes.reduce((sum, size) => sum + size);
    t.diagnostic(`${bytes} bytes gzipped`);
    assert.ok(urls.some((url) => url.endsWith(".wasm")) && bytes <= 250_000, `${bytes} bytes in ${urls}`);
  });

  test("has types", () => {
    const flags = ["--noEmit", "--strict", "--module", "nodenext", "--target", "es2022"];
    execFileSync(join(ROOT, "node_modules/.bin/tsc"), [...flags, "test/pages/typed.ts"], {
      cwd: folder,
      stdio: "inherit",
    });
  });

  test("built by Vite, the check page finishes, fits a phone, and explains a lack of WebGPU", async (t) => {
    await build({ root: join(folder, "demo"), logLevel: "error" });
    const phone = { viewport: { width: 360, height: 700 }, permissions: ["clipboard-read", "clipboard-write"] };
    const page = await visit(t, "demo/dist/index.html", phone);
    await page.getByRole("button", { name: "Copy the report" }).click();
    await page.getByRole("button", { name: "Copied" }).waitFor();
    const report = JSON.parse(await page.evaluate(() => navigator.clipboard.readText()));
    assert.deepEqual(new Set(Object.values(report.answers)), new Set(["right"]));
    assert.ok(report.milliseconds["sort-depths of 65536"] > 0);
    assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 360);

    const without = await visit(t, "demo/dist/index.html", { script: "delete Navigator.prototype.gpu" });
    await without.getByText("This browser has no WebGPU").waitFor();
  });

  test("served by Vite, the particles look different without their sort", async (t) => {
    const vite = await createServer({
      root: join(folder, "demo"),
      logLevel: "error",
      server: { host: "127.0.0.1", port: 0 },
    });
    t.after(() => vite.close());
    const url = `${(await vite.listen()).resolvedUrls.local[0]}particles.html?count=20000`;
    const page = await visit(t, url, { viewport: { width: 480, height: 480 }, reducedMotion: "reduce" });
    const shot = async (sorts, text) => {
      await page.getByRole("switch").setChecked(sorts);
      await page.getByText(text).waitFor();
      return page.screenshot({ style: ".card { visibility: hidden }" });
    };
    const [sorted, unsorted] = [await shot(true, "culled and sorted"), await shot(false, "in no order")];
    assert.ok(!sorted.equals(unsorted) && sorted.equals(await shot(true, "culled and sorted")));
  });
});
