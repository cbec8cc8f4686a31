import { emitterComponent, quote } from "@purlin/codegen-core";
import type { Component } from "@purlin/plugin-kit";
import type { Package } from "@purlin/schema";
import { GoFile } from "./file.js";
import { functionSignature } from "./function.js";
import { layoutOf } from "./layout.js";
import { constructorSignature } from "./resource.js";
import { generateSdk } from "./sdk.js";

export const component: Component = emitterComponent({
  generate: generateSdk,
  describe,
  program: async () => (await import("./program/project.js")).emitter,
});

function describe(bound: Package): { importStatement: string; signatures: Record<string, string> } {
  const layout = layoutOf(bound);
  const sdk = { bound, isGeneric: layout.generics === "only-generics", dependencies: new Set<Package>() };
  const signatures = [...bound.resources(), ...bound.functions()].map((member): [string, string] => {
    const module = layout.modules.of(member);
    const file = new GoFile(sdk, module);
    const signature = member.kind === "function" ? functionSignature(file, member) : constructorSignature(file, member);
    return [member.token, `// ${layout.importPath(module)}\n${signature}`];
  });
  return { importStatement: `import ${quote(layout.importBase)}`, signatures: Object.fromEntries(signatures) };
}
