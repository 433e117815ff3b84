import { Color, Vector3 } from "three/webgpu";

import { randomWords } from "./reference.js";

const TUBE_RADIUS = 0.62;
const LIGHT = new Vector3(0.4, 0.8, 0.45).normalize();

function trefoil(turn) {
  const angle = 2 * Math.PI * turn;
  const radius = 2 + Math.cos(3 * angle);
  return new Vector3(radius * Math.cos(2 * angle), radius * Math.sin(2 * angle), 1.2 * Math.sin(3 * angle));
}

/** Particles on a lit tube around a knot, in no order: the centre and the size of each, and its colour. */
export function knotOfParticles(count) {
  const [particles, colours] = [new Float32Array(4 * count), new Float32Array(4 * count)];
  const next = randomWords(1);
  const random = () => next() / 2 ** 32;
  const [normal, colour] = [new Vector3(), new Color()];
  for (let at = 0; at < 4 * count; at += 4) {
    const turn = random();
    const centre = trefoil(turn);
    const along = trefoil(turn + 1e-4)
      .sub(centre)
      .normalize();
    normal
      .set(0, 0, 1)
      .cross(along)
      .normalize()
      .applyAxisAngle(along, 2 * Math.PI * random());
    centre.addScaledVector(normal, TUBE_RADIUS * (1 - 0.1 * random())).toArray(particles, at);
    // Fewer particles are larger, so that they still cover the tube.
    particles[at + 3] = 40 / Math.sqrt(count);
    colour
      .setHSL(turn, 0.85, 0.5)
      .multiplyScalar(0.04 + 0.96 * ((1 + normal.dot(LIGHT)) / 2) ** 3)
      .toArray(colours, at);
  }
  return { particles, colours };
}
