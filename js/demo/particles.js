// Translucent particles must be blended from back to front. In every frame, upsweep culls and sorts them in three.js's
// own buffers, and writes the arguments of the draw. Nothing comes back to JavaScript.

import { OrbitControls } from "three/addons/controls/OrbitControls.js";
import { instanceIndex, storage, uv } from "three/tsl";
import * as THREE from "three/webgpu";
import { Upsweep } from "upsweep";

import { requestAdapter } from "./adapter.js";
import { knotOfParticles } from "./knot.js";

const COUNT = Number(new URLSearchParams(location.search).get("count") ?? 1_000_000);

// A particle is its centre and its size. Its depth is the `w` of its centre in clip space.
const CULL_AND_KEY = /* wgsl */ `
  @group(1) @binding(0) var<uniform> world_to_clip: mat4x4f;

  fn keep(particle: vec4f) -> bool {
    let clip = world_to_clip * vec4(particle.xyz, 1.0);
    return clip.w > 0.0 && all(abs(clip.xy) < vec2(clip.w + 4.0 * particle.w));
  }

  fn key(particle: vec4f) -> f32 {
    return (world_to_clip * vec4(particle.xyz, 1.0)).w;
  }`;

/** Instance `i` draws the particle `order[i]`, and `drawArgs` says how many instances there are. */
function spritesOf({ particles, colours, order, drawArgs }) {
  const read = (attribute, type) => storage(attribute, type, COUNT).toReadOnly();
  const index = read(order, "uint").element(instanceIndex);
  const particle = read(particles, "vec4").element(index);
  const material = new THREE.SpriteNodeMaterial({
    positionNode: particle.xyz,
    scaleNode: particle.w,
    colorNode: read(colours, "vec4").element(index).rgb.toVarying(),
    opacityNode: uv().sub(0.5).length().smoothstep(0.1, 0.5).oneMinus().mul(0.6),
    depthTest: false,
    depthWrite: false,
  });
  const sprites = new THREE.Sprite(material);
  sprites.geometry = sprites.geometry.clone().setIndirect(drawArgs);
  return Object.assign(sprites, { count: COUNT, frustumCulled: false });
}

/** Gives the function that makes `order` and `drawArgs` for a camera. */
async function orderer({ backend }, { particles, order, drawArgs }) {
  const { device } = backend;
  // three.js makes an attribute's buffer when it first draws with it, and upsweep needs them before that.
  [particles, order].forEach((attribute) => backend.createStorageAttribute(attribute));
  backend.createIndirectStorageAttribute(drawArgs);
  const [records, indices, args] = [particles, order, drawArgs].map((attribute) => backend.get(attribute).buffer);
  const count = device.createBuffer({ size: 4, usage: GPUBufferUsage.STORAGE });
  const world_to_clip = device.createBuffer({ size: 64, usage: GPUBufferUsage.UNIFORM | GPUBufferUsage.COPY_DST });

  const upsweep = await Upsweep.create(device);
  const options = { type: 16, wgsl: CULL_AND_KEY, capacity: COUNT };
  const [sort, cull, indirectArgs] = await Promise.all([
    upsweep.sortBy({ ...options, key: "f32", descending: true }),
    upsweep.selectWith(options),
    upsweep.indirectArgs({ capacity: COUNT }),
  ]);

  return (camera, sorts) => {
    const matrix = camera.projectionMatrix.clone().multiply(camera.matrixWorldInverse);
    device.queue.writeBuffer(world_to_clip, 0, new Float32Array(matrix.elements));
    const encoder = device.createCommandEncoder();
    const pass = encoder.beginComputePass();
    if (sorts) {
      sort.record(pass, { records, indices, count, arguments: { world_to_clip } });
    } else {
      cull.record(pass, { input: records, indices, count, arguments: { world_to_clip } });
    }
    indirectArgs.record(pass, { count, args, indirect: "drawIndexedInstances", indices: 6 });
    pass.end();
    device.queue.submit([encoder.finish()]);
  };
}

async function start() {
  const adapter = await requestAdapter();
  const renderer = new THREE.WebGPURenderer({ requiredLimits: Upsweep.requirements(adapter).requiredLimits });
  await renderer.init();
  document.body.prepend(renderer.domElement);

  const { particles, colours } = knotOfParticles(COUNT);
  const attributes = {
    particles: new THREE.StorageBufferAttribute(particles, 4),
    colours: new THREE.StorageBufferAttribute(colours, 4),
    order: new THREE.StorageBufferAttribute(new Uint32Array(COUNT), 1),
    drawArgs: new THREE.IndirectStorageBufferAttribute(new Uint32Array(5), 5),
  };
  const scene = new THREE.Scene().add(spritesOf(attributes));
  scene.background = new THREE.Color("#111318");
  const order = await orderer(renderer, attributes);

  const camera = new THREE.PerspectiveCamera(45, 1, 0.05, 100);
  camera.position.set(0, 3, 10 * Math.max(1, innerHeight / innerWidth));
  const controls = new OrbitControls(camera, renderer.domElement);
  controls.autoRotate = !matchMedia("(prefers-reduced-motion)").matches;
  const resize = () => {
    renderer.setPixelRatio(Math.min(devicePixelRatio, 2));
    renderer.setSize(innerWidth, innerHeight);
    camera.aspect = innerWidth / innerHeight;
    camera.updateProjectionMatrix();
  };
  addEventListener("resize", resize);
  resize();

  const timer = new THREE.Timer();
  // Each frame waits for the one before, so that a slow GPU does not fall behind.
  const frame = async () => {
    controls.update(timer.update().getDelta());
    camera.updateMatrixWorld();
    const sorts = document.getElementById("sorts").checked;
    order(camera, sorts);
    renderer.render(scene, camera);
    await renderer.backend.device.queue.onSubmittedWorkDone();
    const what = sorts ? "culled and sorted on the GPU in every frame" : "culled, but drawn in no order";
    show(`${COUNT.toLocaleString("en")} particles, ${what}. Drag to turn them.`);
    requestAnimationFrame(() => frame().catch(fail));
  };
  await frame();
}

function show(text) {
  const status = document.getElementById("status");
  // A screen reader would read it out again at each change.
  if (status.textContent !== text) {
    status.textContent = text;
  }
}

function fail(error) {
  show(error.message);
  document.getElementById("sorts").disabled = true;
}

start().catch(fail);
