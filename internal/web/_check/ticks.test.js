import assert from "node:assert/strict";
import { test } from "node:test";
import { fixed, numberTicks, short, timeTicks } from "../assets/ticks.js";

const texts = (ticks) => ticks.map((tick) => tick.text).join(" ");
const seconds = (...dates) => dates.map((date) => Date.parse(date) / 1000);

test("numbers are short, and keep their whole part", () => {
  for (const [value, text] of [[0, "0"], [-0.30000000000000004, "−0.3"], [5780.83, "5781"], [1.5e-7, "1.5e−7"], [2e10, "2e10"]]) {
    assert.equal(short(value), text);
  }
});

test("fixed numbers stop at the step", () => {
  for (const [value, step, text] of [[-0.8, 0.04, "−0.80"], [-0.001, 0.01, "0.00"], [1289.4, 26, "1289"], [3.14e-9, 1e-10, "3.1e−9"]]) {
    assert.equal(fixed(value, step), text);
  }
});

test("ticks are round and distinct at any scale", () => {
  for (const [limits, want] of [
    [[-1, 1], "−1 −0.5 0 0.5 1"],
    [[0.1, 0.3], "0.1 0.15 0.2 0.25 0.3"],
    [[1700000001, 1700000003], "1.700000001e9 1.7000000015e9 1.700000002e9 1.7000000025e9 1.700000003e9"],
    [[0, 4e-9], "0 1e−9 2e−9 3e−9 4e−9"],
    [[1, 1], ""],
  ]) {
    assert.equal(texts(numberTicks(limits, 4)), want);
  }
  assert.equal(texts(numberTicks([0, 2], 10, true)), "0 1 2");
});

test("dates fall on the calendar", () => {
  for (const [limits, want] of [
    [seconds("2011-01-01", "2011-12-31"), "2011-01 2011-04 2011-07 2011-10"],
    [seconds("1958-03-01", "2024-01-01"), "1960 1980 2000 2020"],
    [seconds("2024-02-28", "2024-03-01"), "02-28 00:00 02-28 12:00 02-29 00:00 02-29 12:00 03-01 00:00"],
  ]) {
    assert.equal(texts(timeTicks(limits, 4)), want);
  }
});
