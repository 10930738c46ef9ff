// Arrays, objects, maps and sets.

import { mix, mixText, orders, random, words } from "../data.mjs";

/** Grows arrays, runs the higher-order methods over them, and fills a table of tables. */
export function arrays() {
  return () => {
    const next = random(6);
    let checksum = 0;
    for (let round = 0; round < 60; round++) {
      /** @type {number[]} */
      const values = [];
      for (let i = 0; i < 2000; i++) values.push(next(1000));
      const odd = values.map((value, i) => value * 3 + i).filter((value) => value % 2 === 1);
      const joined = odd.slice(100).concat(values).reverse();
      checksum = mix(joined.reduce(mix, checksum), values.indexOf(round));
    }
    // The longest common subsequence.
    const [left, right] = [0, 1].map(() => Array.from({ length: 500 }, () => next(8)));
    const table = Array.from({ length: left.length + 1 }, () => new Array(right.length + 1).fill(0));
    for (let i = 1; i <= left.length; i++) {
      for (let j = 1; j <= right.length; j++) {
        const same = left[i - 1] === right[j - 1];
        table[i][j] = same ? table[i - 1][j - 1] + 1 : Math.max(table[i - 1][j], table[i][j - 1]);
      }
    }
    return mix(checksum, table[left.length][right.length]);
  };
}

/** Literals, spreading, destructuring, and an object as a dictionary. */
export function objects() {
  /** @type {import("../data.mjs").Order[]} */
  const records = new Array(12).fill(orders(3000)).flat();
  return () => {
    /** @type {Record<string, {count: number, total: number, unpaid?: number}>} */
    const cities = {};
    let checksum = 0;
    for (const { id, customer, paid, lines } of records) {
      const invoice = { id, total: 0, ...customer };
      for (const { quantity, price } of lines) invoice.total += quantity * price;
      cities[invoice.city] ??= { count: 0, total: 0 };
      const city = cities[invoice.city];
      city.count++;
      city.total += invoice.total;
      if (!paid) city.unpaid = (city.unpaid ?? 0) + 1;
      checksum = mix(checksum, Object.keys(invoice).length + invoice.id);
    }
    for (const name in cities) checksum = Object.values(cities[name]).reduce(mix, mixText(checksum, name));
    return checksum;
  };
}

/** Allocates binary trees, and walks them recursively. */
export function trees() {
  /** @typedef {{left: Tree, right: Tree, value: number} | null} Tree */
  /** @type {(depth: number, value: number) => Tree} */
  const grow = (depth, value) =>
    depth === 0 ? null : { left: grow(depth - 1, 2 * value), right: grow(depth - 1, 2 * value + 1), value };
  /** @type {(tree: Tree) => number} */
  const fold = (tree) => (tree === null ? 1 : mix(fold(tree.left), fold(tree.right) ^ tree.value));
  return () => {
    let checksum = 0;
    for (let round = 0; round < 80; round++) checksum = mix(checksum, fold(grow(12, round)));
    return checksum;
  };
}

/** Counts words in a `Map`, and searches a graph with a `Set`. */
export function maps() {
  const text = words(60_000);
  return () => {
    /** @type {Map<string, number>} */
    const counts = new Map();
    for (const word of text) counts.set(word, (counts.get(word) ?? 0) + 1);
    let checksum = 0;
    for (const [word, count] of counts) {
      if (count < 8) counts.delete(word);
      else checksum = mix(checksum, count * word.length);
    }
    const reached = new Set([1]);
    for (const node of reached) reached.add((node * 3) % 30_011).add((node * 7 + 1) % 30_011);
    return [...reached].reduce(mix, mix(checksum, counts.size));
  };
}

/** The built-in sort, with and without a comparison, and a quicksort. */
export function sorting() {
  const next = random(7);
  const values = Array.from({ length: 20_000 }, () => next(1_000_000));
  const names = words(4000);
  const records = orders(4000);

  /** @type {(array: number[], first: number, last: number) => void} */
  function quicksort(array, first, last) {
    if (first >= last) return;
    const pivot = array[(first + last) >> 1];
    let low = first;
    let high = last;
    while (low <= high) {
      while (array[low] < pivot) low++;
      while (array[high] > pivot) high--;
      if (low <= high) {
        const moved = array[low];
        array[low++] = array[high];
        array[high--] = moved;
      }
    }
    quicksort(array, first, high);
    quicksort(array, low, last);
  }

  return () => {
    const own = values.slice();
    quicksort(own, 0, own.length - 1);
    let checksum = own.reduce(mix, 0);
    checksum = values.toSorted((a, b) => b - a).reduce(mix, checksum);
    checksum = names.toSorted().reduce(mixText, checksum);
    const byPrice = records.toSorted((a, b) => a.lines[0].price - b.lines[0].price);
    return byPrice.reduce((sum, order) => mix(sum, order.id), checksum);
  };
}
