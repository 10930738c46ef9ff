// Strings, regular expressions and JSON.

import { mix, mixText, orders, random, words } from "../data.mjs";

/** Builds, splits, searches and changes text. */
export function strings() {
  const vocabulary = words(20_000);
  return () => {
    let text = "";
    for (let i = 0; i < vocabulary.length; i++) {
      const word = vocabulary[i];
      text += i % 10 === 0 ? `\n${i}: ${word[0].toUpperCase()}${word.slice(1)}` : ` ${word}`;
    }
    let checksum = 0;
    for (const line of text.trim().split("\n")) {
      const parts = line.slice(line.indexOf(":") + 2).split(" ");
      const kept = parts.filter((word) => !word.startsWith("ka") && !word.includes("zu"));
      checksum = mixText(checksum, kept.reverse().join("-").padEnd(70, "."));
    }
    return checksum;
  };
}

/** Takes a server's log apart. */
export function regexps() {
  const next = random(5);
  const lines = words(5000).map((word, i) => {
    const time = `${10 + next(14)}:${10 + next(50)}`;
    const method = next(4) ? "GET" : "POST";
    return `${time} ${word}@site${next(9)}.example "${method} /${word}/${i}?page=${next(40)}" ${200 + 100 * next(4)}`;
  });
  const log = lines.join("\n");
  return () => {
    let checksum = 0;
    for (const line of lines) {
      const match = /^(\d+):(\d+) \S+ "(GET|POST) ([^?"]*)[^"]*" (\d{3})$/.exec(line);
      if (match) checksum = mix(checksum, Number(match[1]) * 60 + Number(match[2]) + match[4].length);
      if (/(?:ka|lo){2}|wex\/\d*7\?/i.test(line)) checksum++;
    }
    for (const match of log.matchAll(/page=(?<page>\d+)" [45]/g)) checksum = mix(checksum, Number(match.groups?.page));
    const masked = log.replace(/\b([a-z])[a-z]*@(\w+)\./g, (_, initial, site) => `${initial}*@${site}.`);
    return mixText(checksum, masked);
  };
}

/** Writes records as JSON, and reads them back. */
export function json() {
  const records = orders(2000);
  return () => {
    const text = JSON.stringify(records);
    /** @type {typeof records} */
    const copy = JSON.parse(text);
    let checksum = text.length;
    for (const order of copy) checksum = mix(mixText(checksum, order.customer.name), order.lines[0].price * 4);
    return mixText(checksum, JSON.stringify(copy.slice(0, 200), null, 2));
  };
}
