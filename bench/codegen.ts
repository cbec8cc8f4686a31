// Generates the SDKs of a 50 MB schema. With a path as its argument, so does that `pulumi`.
import { PURLIN, removeSandboxes, Sandbox } from "../e2e/support/sandbox.js";
import { meter } from "./meter.js";

const BYTES = 50e6;
const LIMITS = { seconds: 60, megabytes: 2048 };
const PER_MODULE = 20;

/** Shaped like a cloud's: each resource has a function and six types, and most of the bytes are descriptions. */
function largeSchema(): string {
  const types: Record<string, object> = {};
  const resources: Record<string, object> = {};
  const functions: Record<string, object> = {};
  const schema = { name: "large", version: "1.0.0", types, resources, functions };
  const description = "The setting that the service applies to this part of the object, as its guide explains. ".repeat(
    2,
  );
  const propertiesWith = (count: number, held: readonly string[]): object => ({
    ...Object.fromEntries(
      Array.from({ length: count }, (_, at) => [
        `setting${at}`,
        { type: ["string", "integer", "boolean"][at % 3], description },
      ]),
    ),
    ...Object.fromEntries(
      held.map((token, at) => {
        const type = { $ref: `#/types/${token}` };
        return [`part${at}`, { ...(at % 2 ? { type: "array", items: type } : type), description }];
      }),
    ),
  });
  for (let index = 0, count = 1; index < count; index++) {
    const token = (name: string): string => `large:service${Math.floor(index / PER_MODULE)}:${name}`;
    const parts = Array.from({ length: 6 }, (_, at) => token(`Item${index}Part${at}`));
    parts.forEach(
      (part, at) =>
        (types[part] = { type: "object", properties: propertiesWith(6, at < 3 ? parts.slice(at + 3, at + 4) : []) }),
    );
    const properties = propertiesWith(10, parts.slice(0, 3));
    resources[token(`Item${index}`)] = {
      description: description.repeat(20),
      properties,
      inputProperties: properties,
      stateInputs: { properties },
    };
    functions[token(`findItem${index}`)] = {
      description,
      inputs: { properties: propertiesWith(3, []) },
      outputs: { properties },
    };
    if (index === 0) count = Math.ceil((BYTES / JSON.stringify({ ...schema, name: "", version: "" }).length) * 1.003);
  }
  return JSON.stringify(schema);
}

const schema = largeSchema();
console.log(`The schema has ${(schema.length / 1e6).toFixed(1)} MB.`);
for (const language of ["nodejs", "python", "go"])
  for (const [tool, program] of Object.entries({ Purlin: PURLIN, Pulumi: process.argv[2] })) {
    if (!program) continue;
    const box = new Sandbox();
    box.write("schema.json", schema);
    const args = ["package", "gen-sdk", "./schema.json", "--language", language];
    const { seconds, peakBytes } = await meter(box, args, { tool: program });
    const megabytes = peakBytes / 2 ** 20;
    console.log(`${language}, ${tool}: ${seconds.toFixed(1)} s, ${megabytes.toFixed(0)} MB`);
    if (program === PURLIN && (seconds > LIMITS.seconds || megabytes > LIMITS.megabytes)) process.exitCode = 1;
    removeSandboxes();
  }
