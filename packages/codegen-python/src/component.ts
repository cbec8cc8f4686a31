import { emitterComponent } from "@purlin/codegen-core";
import type { Component } from "@purlin/plugin-kit";
import type { Member, Package } from "@purlin/schema";
import { PythonFile } from "./file.js";
import { parametersOf } from "./function.js";
import { attributeNames, layoutOf } from "./layout.js";
import { constructorParameters } from "./resource.js";
import { generateSdk } from "./sdk.js";

export const component: Component = emitterComponent({
  generate: generateSdk,
  describe,
  program: async () => (await import("./program/project.js")).emitter,
});

function describe(bound: Package): { importStatement: string; signatures: Record<string, string> } {
  const layout = layoutOf(bound);
  const alias = attributeNames([bound])(bound.name);
  const file = new PythonFile(bound, layout.modules.of(bound.provider()), "");
  const signature = (member: Member, suffix: string, parameters: readonly string[]): [string, string] => {
    // The private aliases that generated code uses would only distract a reader.
    const listed = parameters.map(
      (each) => `    ${each.replace(/\b_(t|builtins|\w+_module)\./g, "").replace(/\b_pulumi\./g, "pulumi.")},\n`,
    );
    return [
      member.token,
      `${[alias, ...layout.modules.of(member).path, layout.nameOf(member)].join(".")}${suffix}(\n${listed.join("")})`,
    ];
  };
  const signatures = [
    ...bound.resources().map((each) => signature(each, "", constructorParameters(file, each))),
    ...bound
      .functions()
      .map((each) =>
        signature(
          each,
          each.isOutputOnly ? "_output" : "",
          parametersOf(file, each, each.isOutputOnly ? "args" : "plain"),
        ),
      ),
  ];
  return { importStatement: `import ${layout.packageName} as ${alias}`, signatures: Object.fromEntries(signatures) };
}
