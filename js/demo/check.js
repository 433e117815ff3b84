// Runs the known answers and a short benchmark, and shows each result as it comes.

import { Upsweep } from "upsweep";

import { requestAdapter } from "./adapter.js";
import { measure, measureRecording } from "./benchmark.js";
import { KNOWN_ANSWERS } from "./known-answers.js";

const TITLES = { "sort-depths": "Sort with values", "scan-u32": "Scan", "select-f32": "Select" };
const SIZES = [2 ** 16, 2 ** 20, 2 ** 22];
/** A size is left out if the one before it predicts that a run would take longer. */
const SLOWEST_MS = 100;

const element = (id) => document.getElementById(id);
const report = { browser: navigator.userAgent, answers: {}, milliseconds: {} };

function setStatus(text, className = "") {
  Object.assign(element("status"), { textContent: text, className });
}

function addRow(table, name, text, className = "") {
  element(table).closest("section").hidden = false;
  const row = element(table).insertRow();
  row.append(Object.assign(document.createElement("th"), { textContent: name, scope: "row" }));
  Object.assign(row.insertCell(), { textContent: text, className });
}

async function open() {
  const adapter = await requestAdapter();
  const { vendor, architecture, description, subgroupMinSize, subgroupMaxSize } = adapter.info;
  const requirements = Upsweep.requirements(adapter);
  report.adapter = { vendor, architecture, description, subgroupMinSize, subgroupMaxSize, ...requirements };
  const upsweep = await Upsweep.create(await adapter.requestDevice(requirements));
  report.usesSubgroups = upsweep.subgroups;
  const name = description || `${vendor} ${architecture}`.trim() || "A GPU that gives no name";
  element("detail").textContent = `${name}, ${upsweep.subgroups ? "with" : "without"} subgroups.`;
  return upsweep;
}

/** Gives how many answers are wrong. */
async function checkAnswers(upsweep) {
  for (const [name, check] of Object.entries(KNOWN_ANSWERS)) {
    setStatus(`Checking: ${name}…`);
    const fault = await check(upsweep.arrays).catch((error) => error.message);
    report.answers[name] = fault ?? "right";
    addRow("answers", name, fault ? `✗ ${fault}` : "✓ right", fault ? "bad" : "good");
    element("progress").value++;
  }
  return Object.values(report.answers).filter((answer) => answer !== "right").length;
}

async function benchmark(upsweep) {
  for (const [name, title] of Object.entries(TITLES)) {
    setStatus(`Timing: ${title}…`);
    let msPerElement = 0;
    for (const n of SIZES) {
      if (msPerElement * n < SLOWEST_MS) {
        const ms = await measure(upsweep, name, n);
        msPerElement = ms / n;
        report.milliseconds[`${name} of ${n}`] = Number(ms.toPrecision(3));
        addRow("speed", `${title}, ${n.toLocaleString("en")}`, `${Number(ms.toPrecision(3))} ms`);
      }
      element("progress").value++;
    }
  }
  const { again, anew } = await measureRecording(upsweep);
  for (const [name, ms] of [
    ["Recording a sort again", again],
    ["Recording it at a new length", anew],
  ]) {
    report.milliseconds[name] = Number(ms.toPrecision(2));
    addRow("speed", name, `${report.milliseconds[name]} ms`);
  }
}

element("copy").addEventListener("click", async () => {
  element("report").select();
  const copying = navigator.clipboard.writeText(element("report").value);
  element("copy").textContent = await copying.then(
    () => "Copied",
    () => "Selected: now copy it",
  );
});

try {
  const upsweep = await open();
  const answers = Object.keys(KNOWN_ANSWERS).length;
  Object.assign(element("progress"), { value: 0, max: answers + Object.keys(TITLES).length * SIZES.length });
  const wrong = await checkAnswers(upsweep);
  if (wrong > 0) {
    setStatus(`${wrong} of ${answers} answers are wrong`, "bad");
  } else {
    await benchmark(upsweep);
    setStatus(`All ${answers} answers are right`, "good");
  }
} catch (error) {
  report.error = error.message;
  setStatus(report.adapter ? "The check could not finish" : "There is no WebGPU here", "bad");
  element("detail").textContent = error.message;
}
element("progress").hidden = true;
element("report").value = JSON.stringify(report, null, 2);
element("report").closest("section").hidden = !report.adapter;
