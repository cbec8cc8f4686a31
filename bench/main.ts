// `npm run bench`: how cost grows with the stack, or with `--peer PATH` how it compares with that Pulumi's.
import { parseArgs } from "node:util";

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { peer: { type: "string" }, runs: { type: "string" }, chart: { type: "string" } },
});
const runs = values.runs === undefined ? undefined : Number(values.runs);
if (runs !== undefined && (!Number.isInteger(runs) || runs < 1)) refuse("--runs takes a whole number above 0.");
if (!values.peer && (runs ?? values.chart)) refuse("--runs and --chart need --peer.");

const holds = values.peer
  ? await (await import("./compare/compare.js")).compare({ ...values, peer: values.peer, runs, names: positionals })
  : await (await import("./growth.js")).measureGrowth(positionals);
process.exitCode = holds ? 0 : 1;

function refuse(message: string): never {
  console.error(message);
  process.exit(2);
}
