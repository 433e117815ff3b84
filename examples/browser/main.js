const context = (id) => document.getElementById(id).getContext("2d");
const same = (a, b) => a.length === b.length && a.every((value, at) => value === b[at]);

let passed = true;

function report(isRight, text) {
  passed &&= isRight;
  const item = document.createElement("li");
  item.textContent = `${isRight ? "ok" : "FAILED"}: ${text}`;
  document.getElementById("results").append(item);
}

function drawPicture() {
  const pen = context("original");
  const { width, height } = pen.canvas;
  for (let radius = width; radius > 0; radius -= 12) {
    pen.fillStyle = `hsl(${radius * 2} 60% 55%)`;
    pen.beginPath();
    pen.arc(width / 3, height / 2, radius, 0, 2 * Math.PI);
    pen.fill();
  }
  return pen.getImageData(0, 0, width, height);
}

function psnr(a, b) {
  const error = a.reduce((sum, value, at) => sum + (value - b[at]) ** 2, 0);
  return 10 * Math.log10((255 ** 2 * a.length) / error);
}

try {
  const { default: load, Upsweep } = await import("./pkg/browser_example.js");
  await load();
  const gpu = await Upsweep.gpu();

  const keys = Float32Array.from({ length: 100_000 }, (_, at) => Math.sin(at * at));
  const sorted = await gpu.sort(keys);
  report(same(sorted, keys.toSorted()), `WebGPU sorts ${keys.length} floats as JavaScript does`);

  const { data, width, height } = drawPicture();
  const { coded, pixels } = await gpu.roundTrip(data, width, height, 85);
  context("decoded").putImageData(new ImageData(Uint8ClampedArray.from(pixels), width), 0, 0);
  const decibels = psnr(data, pixels);
  report(decibels > 30, `${data.length} bytes are coded in ${coded.length}, at ${decibels.toFixed(1)} dB`);

  const onCpu = await Upsweep.cpu().roundTrip(data, width, height, 85);
  report(same(coded, onCpu.coded) && same(pixels, onCpu.pixels), "the CPU gives the same bytes and pixels");
} catch (error) {
  report(false, error);
}
document.body.dataset.passed = passed;
