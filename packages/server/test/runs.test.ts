import { maskOf } from "../src/runs/masking.js";
import { nextTime } from "../src/runs/schedules.js";
import { newSqlite } from "./support/harness.js";
import { describeRuns } from "./support/runs-suite.js";

describe("on SQLite", () => describeRuns(newSqlite));

test.each([
  [["hush"], "a hush, hush b", "a [secret], [secret] b"],
  [["abcdef", "defghi"], "<abcdefghi>", "<[secret]>"],
  [['say "a b"'], `say \\"a b\\" say%20%22a%20b%22 ${btoa('say "a b"')}`, "[secret] [secret] [secret]"],
  [['{\r\n  "key": "first-line"\r\n}'], '{ "key": "first-line" }', "{ [secret] }"],
  [["", "1", "\ud800abc"], "1 of 10", "1 of 10"],
])("the secrets %j are masked in %j", (secrets, text, masked) => {
  expect(maskOf(secrets)(text)).toBe(masked);
});

test.each([
  ["*/15 * * * *", "2030-01-01T00:15:00.000Z", "2030-01-01T00:30:00.000Z"],
  ["30 2 * * *", "2030-03-31T00:00:00.000Z", "2030-03-31T02:30:00.000Z"],
  ["0 0 13 * FRI", "2030-01-01T00:00:00.000Z", "2030-01-04T00:00:00.000Z"],
  ["@daily", "2030-01-01T00:00:00.500Z", "2030-01-02T00:00:00.000Z"],
])("%s after %s is %s", (cron, now, next) => {
  expect(new Date(nextTime(cron, Date.parse(now))).toISOString()).toBe(next);
});
