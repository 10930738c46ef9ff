// Integers, floating point and typed arrays.

import { mix, random } from "../data.mjs";

/** Euclid's algorithm and bit twiddling. */
export function integers() {
  return () => {
    let checksum = 0;
    for (let a = 1; a < 450; a++) {
      for (let b = 1; b < 450; b++) {
        let divisor = a;
        let rest = b;
        while (rest !== 0) {
          const next = divisor % rest;
          divisor = rest;
          rest = next;
        }
        checksum = mix(checksum, divisor ^ (checksum >>> 7) ^ (a << 3));
      }
    }
    return checksum;
  };
}

/** Bodies that attract each other, with their coordinates in objects. */
export function floats() {
  return () => {
    const next = random(3);
    const coordinate = () => next(2000) / 100 - 9.995;
    const bodies = Array.from({ length: 24 }, () => ({
      x: coordinate(),
      y: coordinate(),
      dx: coordinate() / 50,
      dy: coordinate() / 50,
      mass: 1.5 + next(8),
    }));
    for (let step = 0; step < 3000; step++) {
      for (let i = 0; i < bodies.length; i++) {
        const a = bodies[i];
        for (let j = 0; j < i; j++) {
          const b = bodies[j];
          const x = b.x - a.x;
          const y = b.y - a.y;
          const square = x * x + y * y + 0.25;
          const pull = 0.001 / (square * Math.sqrt(square));
          a.dx += x * pull * b.mass;
          a.dy += y * pull * b.mass;
          b.dx -= x * pull * a.mass;
          b.dy -= y * pull * a.mass;
        }
      }
      for (const body of bodies) {
        body.x += body.dx / 100;
        body.y += body.dy / 100;
      }
    }
    return bodies.reduce((checksum, body) => mix(mix(checksum, body.x * 1e6), body.y * 1e6), 0);
  };
}

/** A sieve of bytes, and a product of matrices. */
export function typedArrays() {
  const size = 110;
  const next = random(4);
  const matrix = Float64Array.from({ length: size * size }, () => next(100) / 8);
  return () => {
    let checksum = 0;
    const composite = new Uint8Array(600_000);
    for (let n = 2; n < composite.length; n++) {
      if (composite[n]) continue;
      checksum = mix(checksum, n);
      for (let multiple = 2 * n; multiple < composite.length; multiple += n) composite[multiple] = 1;
    }
    const square = new Float64Array(size * size);
    for (let row = 0; row < size; row++) {
      for (let column = 0; column < size; column++) {
        let sum = 0;
        for (let k = 0; k < size; k++) sum += matrix[row * size + k] * matrix[k * size + column];
        square[row * size + column] = sum;
      }
    }
    return new Int32Array(square.buffer).reduce(mix, checksum);
  };
}
