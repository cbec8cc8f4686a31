// The long run: `npm run fuzz -- [cases] [seed]`. It prints what the cases covered, or the smallest one that fails.
// Without a seed it draws one.
import { randomInt } from "node:crypto";
import { fuzz } from "./scenario.js";

const [cases = 100_000, seed = randomInt(2 ** 31)] = process.argv.slice(2).map(Number);
console.log(`Seed ${seed}.`);
const tally = await fuzz(seed, cases, { endOnFailure: process.env.FUZZ_NO_SHRINK === "1" });
console.log(`${cases} cases passed with seed ${seed}.`);
for (const [group, counts] of Object.entries(tally)) {
  console.log(`\n${group}`);
  for (const [name, count] of Object.entries(counts)) console.log(`${String(count).padStart(9)}  ${name}`);
}
const missed = Object.entries({ ...tally.steps, ...tally.shapes }).filter(([, count]) => count === 0);
if (missed.length > 0) console.log(`\nNever met: ${missed.map(([name]) => name).join("; ")}`);
process.exitCode = missed.length > 0 ? 2 : 0;
