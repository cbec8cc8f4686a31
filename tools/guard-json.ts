// Some values cross the stubs and the server's API as JSON, which `buf breaking` cannot see into. This compares their
// types with the released ones, and fails on a change that an older reader or writer would not survive.
// Without --check it then records the present types.
import { readFileSync, writeFileSync } from "node:fs";
import ts from "typescript";

/** By the path of each field, its alternatives: `object`, `string`, a literal, `undefined` for an optional field... */
type Shapes = Record<string, string[]>;

const RELEASED = "proto/released-json.json";
const SOURCE = "packages/model/src/index.ts";
const ROOTS = ["EngineEvent", "StoredJournalEntry", "StoredDeployment", "EntryKind", "AdminListings", "NewToken"];
/** They may hold anything. */
const OPAQUE = ["Json", "JsonObject"];

function readShapes(): Shapes {
  const options = { strict: true, module: ts.ModuleKind.NodeNext, target: ts.ScriptTarget.ES2023, types: ["node"] };
  const program = ts.createProgram([SOURCE], options);
  const checker = program.getTypeChecker();
  const source = program.getSourceFile(SOURCE);
  const module = source && checker.getSymbolAtLocation(source);
  const shapes: Shapes = {};

  function kindOf(type: ts.Type): string {
    if (OPAQUE.includes(type.symbol?.name)) return "any object";
    if (checker.isArrayType(type)) return "list";
    if (type.flags & ts.TypeFlags.BooleanLike) return "boolean";
    if (type.isLiteral()) return JSON.stringify(type.value);
    // Such as a URN, which is a string with a brand or a pattern.
    if (checker.isTypeAssignableTo(type, checker.getStringType())) return "string";
    return type.flags & ts.TypeFlags.Object ? "object" : checker.typeToString(type);
  }

  /** A field that only some members of a union have counts as optional. */
  function visit(path: string, types: readonly ts.Type[]): void {
    const members = types.flatMap((type) => (type.isUnion() ? type.types : [type]));
    const isOpaque =
      members.some((type) => kindOf(type) === "any object") && members.some((type) => checker.isArrayType(type));
    const isOptional = members.some(({ flags }) => flags & ts.TypeFlags.Undefined);
    shapes[path] = isOpaque ? ["any", ...(isOptional ? ["undefined"] : [])] : [...new Set(members.map(kindOf))].sort();
    if (isOpaque) return;
    const items = members.flatMap((type) => (kindOf(type) === "list" ? (type.getNumberIndexType() ?? []) : []));
    if (items.length > 0) visit(`${path}.[]`, items);
    const objects = members.filter((type) => kindOf(type) === "object");
    const values = objects.flatMap((type) => type.getStringIndexType() ?? []);
    if (values.length > 0) visit(`${path}.*`, values);
    for (const name of new Set(objects.flatMap((type) => type.getProperties().map((field) => field.name)))) {
      const fields = objects.map((type) => type.getProperty(name));
      visit(
        `${path}.${name}`,
        fields.map((field) => (field ? checker.getTypeOfSymbol(field) : checker.getUndefinedType())),
      );
    }
  }

  for (const symbol of module ? checker.getExportsOfModule(module) : []) {
    if (!ROOTS.includes(symbol.name)) continue;
    const isValue = symbol.flags & ts.SymbolFlags.Variable;
    visit(symbol.name, [isValue ? checker.getTypeOfSymbol(symbol) : checker.getDeclaredTypeOfSymbol(symbol)]);
  }
  return shapes;
}

/** It is compatible to add an optional field, a kind of entry, or another name to a list of names. */
function breakingChanges(released: Shapes, present: Shapes): string[] {
  const isName = (kind: string): boolean => /^["\d]/.test(kind);
  const changes = Object.entries(released).flatMap(([path, before]) => {
    const after = present[path];
    if (!after) return `${path} is gone`;
    const added = after.filter((kind) => !before.includes(kind));
    const isCompatible =
      before.every((kind) => after.includes(kind)) && added.every((kind) => isName(kind) && before.some(isName));
    return isCompatible ? [] : `${path} was ${before.join(" | ")}, and is ${after.join(" | ")}`;
  });
  const required = Object.entries(present).filter(([path, kinds]) => {
    const parent = path.slice(0, Math.max(path.lastIndexOf("."), 0));
    return !released[path] && released[parent] && parent !== "EntryKind" && !kinds.includes("undefined");
  });
  return [...changes, ...required.map(([path]) => `${path} is new, and has to be optional`)];
}

const present = readShapes();
const problems = breakingChanges(JSON.parse(readFileSync(RELEASED, "utf8")) as Shapes, present);
if (problems.length > 0) {
  console.error(`These changes to JSON break what was released:\n${problems.map((line) => `  ${line}`).join("\n")}`);
  process.exitCode = 1;
} else if (!process.argv.includes("--check")) {
  const lines = Object.entries(present).map(([path, kinds]) => `  ${JSON.stringify(path)}: ${JSON.stringify(kinds)}`);
  writeFileSync(RELEASED, `{\n${lines.sort().join(",\n")}\n}\n`);
}
