// Seeded inputs and checksums. They use only arithmetic that the standard defines exactly, so all engines must agree.

/**
 * A generator of integers from 0 up to a bound.
 * @param {number} seed
 * @returns {(bound: number) => number}
 */
export function random(seed) {
  let state = seed;
  return (bound) => {
    state = (Math.imul(state, 1664525) + 1013904223) | 0;
    return (state >>> 8) % bound;
  };
}

/**
 * @param {number} checksum
 * @param {number} value Only its low 32 bits count.
 */
export function mix(checksum, value) {
  return (Math.imul(checksum, 31) + (value | 0)) | 0;
}

/**
 * @param {number} checksum
 * @param {string} text
 */
export function mixText(checksum, text) {
  let mixed = checksum;
  for (let i = 0; i < text.length; i++) mixed = mix(mixed, text.charCodeAt(i));
  return mixed;
}

/**
 * Words of two or three syllables, of which some repeat.
 * @param {number} count
 */
export function words(count) {
  const syllables = "ka lo mi ren tas vo zu pel ni dor sha wex bi quo fan gy".split(" ");
  const next = random(1);
  const syllable = () => syllables[next(syllables.length)];
  return Array.from({ length: count }, () => syllable() + syllable() + (next(2) ? syllable() : ""));
}

/**
 * @typedef {object} Order
 * @property {number} id
 * @property {{name: string, city: string}} customer
 * @property {boolean} paid
 * @property {{product: string, quantity: number, price: number}[]} lines
 */

/**
 * @param {number} count
 * @returns {Order[]}
 */
export function orders(count) {
  const names = words(200);
  const next = random(2);
  const line = () => ({ product: names[next(200)], quantity: 1 + next(9), price: next(10000) / 4 });
  return Array.from({ length: count }, (_, id) => ({
    id,
    customer: { name: names[next(200)], city: names[next(12)] },
    paid: next(3) > 0,
    lines: Array.from({ length: 1 + next(4) }, line),
  }));
}
