// A real library.

import { mix, mixText, orders } from "../data.mjs";

/**
 * A sales report with lodash's collections, chains, deep copies and text functions.
 * @param {import("../harness.mjs").Host} host
 */
export function lodash(host) {
  const module = { exports: {} };
  new Function("module", "exports", host.read("lodash/lodash.js"))(module, module.exports);
  const _ = /** @type {import("lodash").LoDashStatic} */ (module.exports);
  const records = orders(600);
  const row = _.template("<%- city %>: <%= count %> orders, <%= total %>\n");
  return () => {
    const copy = _.cloneDeep(records);
    const report = _(copy)
      .filter({ paid: true })
      .groupBy("customer.city")
      .map((group, city) => ({
        city: _.startCase(`${city} town`),
        count: group.length,
        total: _.sumBy(_.flatMap(group, "lines"), (line) => line.quantity * line.price),
      }))
      .orderBy(["total", "city"], ["desc", "asc"])
      .map((city) => row(city))
      .join("");
    const products = _.uniq(_.flatMap(copy, (order) => _.map(order.lines, "product")));
    const merged = _.merge({}, ..._.chunk(copy, 100).map((chunk) => _.keyBy(chunk, "customer.name")));
    let checksum = mixText(Number(_.isEqual(copy, records)), report);
    checksum = mixText(checksum, _.camelCase(_.sortBy(_.difference(products, _.keys(merged))).join(" ")));
    return _.reduce(merged, (sum, order) => mix(sum, order.id + order.lines.length), checksum);
  };
}
