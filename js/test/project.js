// A user's project: the packed tarball, installed outside the checkout, with a server and a browser for its pages.

import { execFileSync } from "node:child_process";
import { cpSync, mkdtempSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

import { chromium } from "playwright-core";
import { preview } from "vite";

export const ROOT = join(import.meta.dirname, "..");

/** With these, headless Chromium computes and draws on SwiftShader. */
const CHROMIUM_FLAGS = [
  "--enable-unsafe-webgpu",
  "--use-webgpu-adapter=swiftshader",
  "--enable-features=Vulkan",
  "--use-vulkan=swiftshader",
  "--use-angle=swiftshader",
  "--disable-background-networking",
];

/** Gives the project's folder. It also has the cases, the demo, and a page that finds upsweep by an import map. */
export function install() {
  const folder = mkdtempSync(join(tmpdir(), "upsweep-"));
  const npm = (...args) => execFileSync("npm", ["--silent", ...args], { cwd: folder, encoding: "utf8" }).trim();
  writeFileSync(join(folder, "package.json"), '{ "type": "module" }');
  npm("install", "--offline", "--no-audit", `./${npm("pack", ROOT)}`);
  for (const name of ["three", "webgpu"]) {
    symlinkSync(join(ROOT, "node_modules", name), join(folder, "node_modules", name));
  }
  for (const name of ["demo", "test/cases", "test/pages"]) {
    cpSync(join(ROOT, name), join(folder, name), { recursive: true });
  }
  return folder;
}

/** Serves a folder's files as they are. */
export async function serve(folder) {
  const server = await preview({
    configFile: false,
    appType: "mpa",
    build: { outDir: folder },
    preview: { host: "127.0.0.1", port: 0 },
  });
  return { url: server.resolvedUrls.local[0], close: () => server.close() };
}

export function launch() {
  const executablePath = process.env.CHROMIUM ?? execFileSync("which", ["chromium"], { encoding: "utf8" }).trim();
  return chromium.launch({ executablePath, args: CHROMIUM_FLAGS });
}

/** The files that the Rust tests keep of each format version, each with its content. */
export function releasedFiles() {
  const read = (name) => [...readFileSync(join(ROOT, `../crates/upsweep/tests/data/${name}.upz`))];
  const bytes = (Type, number) => [...new Uint8Array(Type.from({ length: 3000 }, (_, at) => number(at)).buffer)];
  const block = 128 << 10;
  const trailingZeros = (number) => 31 - Math.clz32(number & -number);
  const content = Array.from(
    { length: block + 17_000 },
    (_, at) => 2 * trailingZeros(Math.floor(Math.max(at, block) / 44)),
  );
  return [
    ...["v1-ans", "v1-rle", "v1-rle16", "v1-rle32", "v2-ans"].map((name) => ({ file: read(name), content })),
    { file: read("v1-stored"), content: [...Buffer.from("stored\n")] },
    {
      file: read("v2-u16"),
      content: bytes(Uint16Array, (at) => (at % 100) * Math.floor(at / 100) * 3 + (at ** 2 % 7)),
    },
    { file: read("v2-f64"), content: bytes(Float64Array, (at) => ((at ** 2 % 20011) - 900) / (at % 97 ? 100 : 101)) },
  ];
}
