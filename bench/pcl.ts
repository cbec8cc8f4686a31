// Parses and binds PCL programs of growing size.
import { bindProject, filesSource } from "@purlin/pcl";

const SIZES = [12_500, 25_000, 50_000, 100_000];
const LIMITS = { lines: 50_000, seconds: 5, growth: 1.5 };
const LINES_PER_PART = 10;

const text = { type: "string" };
const properties = { name: text, size: { type: "integer" }, tags: { type: "object", additionalProperties: text } };
const SCHEMA = JSON.stringify({
  name: "bench",
  version: "1.0.0",
  resources: { "bench:index:Item": { inputProperties: properties, properties, required: ["name", "size"] } },
});

/** Each part uses outputs of the next, so that the whole is one chain, against the order of the file. */
function program(parts: number): string {
  const part = (at: number): string => `// Part ${at}
labels${at} = { for key in ["a", "b"] : key => "\${key}-${at}" }
resource "item${at}" "bench:index:Item" {
  name = "\${item${at + 1}.name}-${at}"
  size = item${at + 1}.size > 10 ? 1 : item${at + 1}.size + 1
  tags = labels${at}
  options { dependsOn = [item${at + 1}] }
}
output "name${at}" { value = item${at}.name }

`;
  return `${Array.from({ length: parts }, (_, at) => part(at)).join("")}resource "item${parts}" "bench:index:Item" {}\n`;
}

async function secondsFor(lines: number): Promise<number> {
  const source = filesSource({ "main.pp": program(lines / LINES_PER_PART) });
  const started = performance.now();
  const { project, diagnostics } = await bindProject({ source, load: () => Promise.resolve(SCHEMA) });
  if (!project) throw new Error(diagnostics[0]?.message);
  return (performance.now() - started) / 1000;
}

let firstRate: number | undefined;
await secondsFor(1000);
for (const lines of SIZES) {
  const seconds = await secondsFor(lines);
  firstRate ??= seconds / lines;
  const growth = seconds / lines / firstRate;
  console.log(`${lines} lines: ${seconds.toFixed(2)} s, ${growth.toFixed(2)} times the first size's time per line`);
  if (growth > LIMITS.growth || (lines <= LIMITS.lines && seconds > LIMITS.seconds)) process.exitCode = 1;
}
