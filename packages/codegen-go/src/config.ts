import { quote } from "@purlin/codegen-core";
import type { Primitive, Property } from "@purlin/schema";
import { comment } from "./comments.js";
import { withDefault } from "./defaults.js";
import { CORE_NAMES, type GoFile, PRIMITIVES } from "./file.js";
import { braces } from "./syntax.js";
import { CORE_MODULE } from "./versions.js";

/** Writes the getter of one config variable. A variable that is not a primitive is returned as its text. */
export function writeVariable(file: GoFile, variable: Property): void {
  const kind = variable.type.kind in PRIMITIVES ? (variable.type.kind as Primitive) : "string";
  const read = (verb: string): string =>
    `${file.use(`${CORE_MODULE}/go/pulumi/config`, "config")}.${verb}${kind === "string" ? "" : CORE_NAMES[kind]}` +
    `(ctx, ${quote(`${file.sdk.bound.name}:${variable.name}`)})`;
  const fallback = withDefault(file, { kind, plain: true }, variable, (value) => `value = ${value}`);
  file.add([
    comment(variable),
    braces(
      `func ${file.layout.nameOf(variable)}(ctx *${file.core("Context")}) ${PRIMITIVES[kind]}`,
      fallback.length > 0
        ? [`value, err := ${read("Try")}`, braces("if err != nil", fallback), "return value"]
        : `return ${read("Get")}`,
    ),
  ]);
}
