// Go needs a named type for each way in which a definition is held. Only those in use are generated.
import { type Modules, optionsOf } from "@purlin/codegen-core";
import type { Package } from "@purlin/schema";
import { type Definition, type Fit, type Slot, slotsOf, unwrap } from "./shapes.js";

export interface Forms {
  /** Such as `Ptr`, `Array` and `ArrayMap`. Each comes after those that it is made of. */
  readonly wrappers: Set<string>;
  hasInputs: boolean;
}

export function findForms(bound: Package, modules: Modules, fit: Fit): (definition: Definition) => Forms {
  const options = optionsOf(bound, "go");
  const found = new Map<Definition, Forms>();
  const changed: Definition[] = [];

  function need(definition: Definition, form: string, isInput: boolean): void {
    const known = found.get(definition);
    const forms = known ?? {
      wrappers: new Set(definition.kind === "enum" ? ["Ptr"] : []),
      hasInputs: definition.kind !== "object" || options.flag("generateExtraInputTypes"),
    };
    if (!known || (isInput && !forms.hasInputs) || (form === "Ptr" && !forms.wrappers.has(form)))
      changed.push(definition);
    found.set(definition, forms);
    forms.hasInputs ||= isInput;
    let wrapper = "";
    for (const part of form.match(/[A-Z][a-z]+/g) ?? []) forms.wrappers.add((wrapper += part));
  }
  function use({ type, required }: Slot, isInput: boolean): void {
    const { leaf, form } = unwrap(type);
    if (!("definition" in leaf) || leaf.definition.package !== bound) return;
    need(leaf.definition, form || (required || leaf.kind === "resource" ? "" : "Ptr"), isInput);
  }
  function spread(): void {
    for (let definition = changed.pop(); definition; definition = changed.pop()) {
      const forms = found.get(definition);
      if (definition.kind !== "object" || !forms) continue;
      for (const property of definition.properties) {
        const slot = fit(property, modules.of(definition));
        use(slot, forms.hasInputs);
        // What is read through a pointer may be missing too.
        if (forms.wrappers.has("Ptr")) use({ ...slot, required: false }, forms.hasInputs);
      }
    }
  }

  for (const module of modules.all) for (const [slot, isInput] of slotsOf(module)) use(fit(slot, module), isInput);
  for (const resource of bound.resources()) {
    const hasContainers = options.flag("generateResourceContainerTypes") && resource.kind !== "provider";
    for (const form of hasContainers ? ["Array", "Map"] : [""]) need(resource, form, true);
  }
  spread();
  // A type that nothing here uses is there for other packages, which may give it or take it.
  for (const type of bound.types().filter((each) => !found.has(each))) need(type, "Ptr", true);
  spread();
  return (definition) => found.get(definition) ?? { wrappers: new Set(), hasInputs: false };
}
