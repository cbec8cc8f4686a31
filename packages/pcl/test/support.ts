import { formatDiagnostics } from "@purlin/hcl";
import { type BindRequest, bindProject, type Expression, filesSource, type Type } from "../src/index.js";
import { childrenOf } from "../src/walk.js";

const STRING = { type: "string" };
const ref = (name: string) => ({ $ref: `#/types/shop:index:${name}` });
const properties = {
  name: STRING,
  size: { type: "integer" },
  slots: { type: "array", items: { type: "integer" } },
  tags: { type: "object" },
  finish: ref("Finish"),
  door: ref("Door"),
  mount: { oneOf: [ref("Wall"), ref("Floor")] },
  fixed: { type: "boolean", plain: true },
  codes: { type: "array", items: STRING, secret: true },
};
const cents = { properties: { cents: { type: "integer" } }, required: ["cents"] };
const SCHEMA = JSON.stringify({
  name: "shop",
  version: "1.0.0",
  meta: { moduleFormat: "([^/]*).*" },
  types: {
    "shop:index:Finish": { type: "string", enum: [{ value: "oak" }, { value: "steel" }] },
    "shop:index:Door": { properties: { width: { type: "number" } }, required: ["width"] },
    "shop:index:Wall": { properties: { on: { ...STRING, const: "wall" }, screws: { type: "integer" } } },
    "shop:index:Floor": { properties: { on: { ...STRING, const: "floor" }, screws: STRING } },
  },
  resources: {
    "shop:index:Shelf": {
      inputProperties: properties,
      requiredInputs: ["name"],
      properties,
      required: ["name", "slots"],
    },
    "shop:checkout/till:Till": { isComponent: true, methods: { total: "shop:checkout/till:Till/total" } },
  },
  functions: {
    "shop:index:getPrice": { inputs: { properties: { item: STRING }, required: ["item"] }, outputs: cents },
    "shop:index:ring": {},
    "shop:checkout/till:Till/total": { inputs: { properties: { __self__: STRING } }, outputs: cents },
  },
});

export type Files = string | Record<string, string>;

export function bind(files: Files, request: Partial<BindRequest> = {}) {
  return bindProject({
    source: filesSource(typeof files === "string" ? { "main.pp": files } : files),
    load: ({ name }) => (name === "shop" ? Promise.resolve(SCHEMA) : Promise.reject(new Error("no such plugin"))),
    ...request,
  });
}

export async function projectOf(files: Files, request?: Partial<BindRequest>) {
  const { project, diagnostics } = await bind(files, request);
  expect(formatDiagnostics(diagnostics)).toBe("");
  return project!;
}

export async function errorsOf(files: Files) {
  const { project, diagnostics } = await bind(files);
  expect(project).toBeUndefined();
  return formatDiagnostics(diagnostics);
}

/** Variables of several types, for the expressions under test. */
export const PRELUDE = `
config "n" "int" {}
config "text" "string" {}
config "list" "list(string)" {}
config "map" "map(int)" {}
config "maybe" "optional(object({a = int}))" {}
config "any" "any" {}
config "hidden" "map(string)" { secret = true }
resource "shelf" "shop:index:Shelf" { name = "a" }
resource "till" "shop:checkout:Till" {}
`;

export function showType(type: Type): string {
  if ("element" in type) return `${type.kind}(${showType(type.element)})`;
  if (type.kind === "tuple") return `[${type.items.map(showType).join(", ")}]`;
  if ("schema" in type && type.schema) return type.schema.name;
  if (type.kind !== "object") return type.kind;
  return `{${[...type.properties].map(([name, each]) => `${name}: ${showType(each)}`).join(", ")}}`;
}

/** A bound expression, with each node written as a call. */
export function show(node: Expression): string {
  const children = childrenOf(node).map(show);
  if (node.kind === "literal") return JSON.stringify(node.value);
  if (node.kind === "reference") return node.variable.name;
  if (node.kind === "member") return `${children[0]}.${node.name}`;
  if (node.kind === "convert") return `${node.type.kind}(${children[0]})`;
  if (node.kind === "apply") return `apply(${children.slice(0, -1).join(", ")} => ${children.at(-1)})`;
  return `${"operator" in node ? node.operator : "name" in node ? node.name : node.kind}(${children.join(", ")})`;
}
