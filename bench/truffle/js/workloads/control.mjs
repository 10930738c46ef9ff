// Calls of every kind, and the ways to leave them.

import { mix, random } from "../data.mjs";

/** Places queens on a board, and computes a Fibonacci number the slow way. */
export function recursion() {
  /** @type {(n: number) => number} */
  const fibonacci = (n) => (n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2));
  /** @type {(open: number, left: number, right: number) => number} */
  function queens(open, left, right) {
    if (open === 0) return 1;
    let solutions = 0;
    for (let free = open & ~(left | right); free !== 0; free &= free - 1) {
      const column = free & -free;
      solutions += queens(open ^ column, (left | column) << 1, (right | column) >> 1);
    }
    return solutions;
  }
  return () => mix(fibonacci(28), queens((1 << 11) - 1, 0, 0));
}

/** Makes, composes and calls closures, some of which change what they captured. */
export function closures() {
  /** @typedef {(value: number) => number} Step */
  /** @type {(amount: number) => Step} */
  const adder = (amount) => (value) => (value + amount) | 0;
  /** @type {(first: Step, second: Step) => Step} */
  const compose = (first, second) => (value) => second(first(value));
  /** @type {() => Step} */
  const accumulator = () => {
    let total = 0;
    return (value) => {
      total = mix(total, value);
      return total;
    };
  };
  return () => {
    let checksum = 0;
    for (let round = 0; round < 6000; round++) {
      let pipeline = accumulator();
      for (let i = 0; i < 6; i++) pipeline = compose(pipeline, i % 2 ? adder(round) : (value) => value ^ (value >> i));
      for (let i = 0; i < 12; i++) checksum = mix(checksum, pipeline(i));
    }
    return checksum;
  };
}

class Vector {
  /** @param {number} x @param {number} y */
  constructor(x, y) {
    this.x = x;
    this.y = y;
  }

  /** @param {Vector} other */
  minus(other) {
    return new Vector(this.x - other.x, this.y - other.y);
  }

  get length() {
    return Math.sqrt(this.x * this.x + this.y * this.y);
  }
}

class Point {
  #center;

  /** @param {Vector} center */
  constructor(center) {
    this.#center = center;
  }

  /** @param {Vector} place */
  offset(place) {
    return place.minus(this.#center);
  }

  /** @param {Vector} place */
  distance(place) {
    return this.offset(place).length;
  }
}

class Disc extends Point {
  /** @param {Vector} center @param {number} radius */
  constructor(center, radius) {
    super(center);
    this.radius = radius;
  }

  /** @override @param {Vector} place */
  distance(place) {
    return super.distance(place) - this.radius;
  }
}

class Ring extends Disc {
  /** @override @param {Vector} place */
  distance(place) {
    return Math.abs(super.distance(place));
  }
}

class Square extends Point {
  /** @override @param {Vector} place */
  distance(place) {
    const { x, y } = this.offset(place);
    return Math.max(Math.abs(x), Math.abs(y)) - 2.5;
  }
}

/** Finds the nearest of some shapes: inheritance, accessors, private fields and short-lived instances. */
export function classes() {
  const next = random(8);
  const place = () => new Vector(next(100) + 0.25, next(100) + 0.25);
  const kinds = [Point, Disc, Ring, Square];
  const shapes = Array.from({ length: 24 }, (_, i) => new kinds[i % kinds.length](place(), next(9) + 0.5));
  return () => {
    let checksum = 0;
    for (let x = 0.5; x < 150; x++) {
      for (let y = 0.5; y < 150; y++) {
        const here = new Vector(x, y);
        let nearest = shapes[0];
        let least = Number.POSITIVE_INFINITY;
        for (const shape of shapes) {
          const distance = shape.distance(here);
          if (distance < least) {
            nearest = shape;
            least = distance;
          }
        }
        checksum = mix(checksum, nearest instanceof Disc ? least * 1000 : least);
      }
    }
    return checksum;
  };
}

/** Throws errors and plain values through `finally` blocks. */
export function exceptions() {
  class Rejection extends Error {
    /** @param {number} code */
    constructor(code) {
      super(`rejected with ${code}`);
      this.code = code;
    }
  }
  let left = 0;
  /** @type {(value: number, depth: number) => number} */
  function check(value, depth) {
    if (depth === 0) {
      if (value % 31 === 0) throw new Rejection(value);
      if (value % 13 === 0) throw value;
      return value;
    }
    try {
      return check(value, depth - 1) + 1;
    } finally {
      left++;
    }
  }
  return () => {
    left = 0;
    let checksum = 0;
    for (let value = 0; value < 10_000; value++) {
      try {
        checksum = mix(checksum, check(value, 3));
      } catch (thrown) {
        checksum = mix(checksum, thrown instanceof Rejection ? thrown.code + thrown.message.length : -Number(thrown));
      }
    }
    return mix(checksum, left);
  };
}

/** A lazy pipeline of generators. */
export function generators() {
  /** @param {number} end */
  function* range(end) {
    for (let value = 0; value < end; value++) yield value;
  }
  /** @param {Iterable<number>} values @param {(value: number) => boolean} wanted */
  function* filter(values, wanted) {
    for (const value of values) if (wanted(value)) yield value;
  }
  /** @param {Iterable<number>} values */
  function* expand(values) {
    for (const value of values) yield* range(value % 5);
  }
  return () => {
    let checksum = 0;
    for (const value of expand(filter(range(50_000), (n) => n % 3 !== 0))) checksum = mix(checksum, value);
    return checksum;
  };
}
