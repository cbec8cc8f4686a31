import { jest } from "@jest/globals";
import { Harness, newSqlite, ROOT } from "./support/harness.js";
import { exchangeForm } from "./support/issuer.js";

let harness: Harness;
let now: number;
beforeEach(async () => {
  now = Date.now();
  jest.spyOn(Date, "now").mockImplementation(() => now);
  harness = await Harness.create(newSqlite, { rateLimit: 12, signInLimit: 3 });
});
afterEach(async () => {
  jest.restoreAllMocks();
  await harness.close();
});

const whoAmI = (as: string) => harness.status("GET /api/user", undefined, as);

test("a token over its rate is told how long to wait, while other tokens and a running update go on", async () => {
  const as = await harness.newUser("busy", "write");
  const { path, lease } = await harness.begin(await harness.newStack("dev"), { as });
  const statuses = await Promise.all(Array.from({ length: 12 }, () => whoAmI(as)));
  expect(statuses.filter((status) => status === 429)).toHaveLength(2);
  expect((await harness.send("GET /api/user", undefined, as)).headers.get("retry-after")).toBe("5");
  expect(await whoAmI(ROOT)).toBe(200);
  for (let count = 0; count < 130; count++) await harness.ok(`POST ${path}/events/batch`, {}, lease);
  now += 5000;
  expect([await whoAmI(as), await whoAmI(as)]).toEqual([200, 429]);
});

test("guesses are not tried beyond the limit, and lock out nobody whose token works", async () => {
  const as = await harness.newUser("neighbour");
  for (let count = 0; count < 5; count++) expect(await whoAmI("token stale")).toBe(401);
  const guesses = await Promise.all([1, 2, 3, 4].map((guess) => whoAmI(`token guess-${guess}`)));
  expect(guesses.sort()).toEqual([401, 401, 429, 429]);
  // A route that checks no token does not make a guess look like one that has been tried.
  await harness.ok("GET /api/capabilities", undefined, "token another");
  expect([await whoAmI("token another"), await whoAmI(`token prl-${"0".repeat(64)}`)]).toEqual([429, 429]);
  expect(await harness.status("POST /sign-in", "token=another")).toBe(429);
  expect(await harness.status("POST /api/oauth/token", exchangeForm("a.b.c"))).toBe(429);
  expect([await whoAmI(as), await whoAmI(ROOT)]).toEqual([200, 200]);
  now += 20_000;
  expect([await whoAmI("token another"), await whoAmI("token one-more")]).toEqual([401, 429]);
});
