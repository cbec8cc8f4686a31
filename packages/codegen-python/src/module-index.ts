import { block, type Lines, quote } from "@purlin/codegen-core";
import { defaultOf, parsedAs } from "./classes.js";
import { docstring, list, type PythonFile, suite } from "./file.js";
import { attributeNames, layoutOf } from "./layout.js";

/**
 * Writes a module's `__init__.py`. `exports` has the public names of each file. Type checkers see ordinary imports, and
 * at run time a file is loaded when one of its names is first read.
 */
export function writeIndex(
  file: PythonFile,
  exports: ReadonlyMap<string, readonly string[]>,
  hasOutputs: boolean,
): void {
  const { bound, module, utilities, typing } = file;
  const layout = layoutOf(bound);
  const submodules = [...module.children.keys(), ...(hasOutputs ? ["outputs"] : [])];
  const variables = module === layout.modules.config ? bound.config() : [];
  const attribute = attributeNames(variables, [...submodules, ...exports.keys(), ...[...exports.values()].flat()]);
  const declared: Lines = [
    submodules.map((name) => `from . import ${name} as ${name}`),
    [...exports].map(([source, names]) =>
      block(
        `from .${source} import (`,
        names.map((name) => `${name} as ${name},`),
        ")",
      ),
    ),
    variables.map((variable) => {
      const type = file.type({ kind: parsedAs(variable) as "string", plain: true }, "output", {
        isOptional: variable.default?.value === undefined,
      });
      return [`${attribute(variable.name)}: ${type}`, docstring(variable)];
    }),
  ];
  const read = variables.map(
    (variable) =>
      `${quote(attribute(variable.name))}: lambda: ${utilities}.read_config(${quote(variable.name)}, ${quote(parsedAs(variable))}, ${defaultOf(file, variable) ?? "None"}),`,
  );
  file.add(
    suite(`if ${typing}.TYPE_CHECKING:`, declared),
    block(
      `${utilities}.load_lazily(`,
      [
        "__name__,",
        `submodules=${list(submodules)},`,
        block(
          "files={",
          [...exports].map(([source, names]) => `${quote(source)}: ${list(names)},`),
          "},",
        ),
        read.length > 0 && block("getters={", read, "},"),
      ],
      ")",
    ),
  );
  if (module.path.length > 0) return;
  const classes = bound
    .resources()
    .map((each) => `${quote(each.token)}: ${quote([...layout.modules.of(each).path, layout.nameOf(each)].join("."))},`);
  file.add(block(`${utilities}.register_resources(__name__, {`, classes, "})"));
}
