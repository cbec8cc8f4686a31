// Go needs a named type for each wrapper of a definition, such as `XPtr` or `XArrayMap`. This finds the wrappers (the
// "forms") that are used, so that only those are generated.
import { type Modules, optionsOf } from "@purlin/codegen-core";
import type { Package } from "@purlin/schema";
import { type Definition, type AdaptType, type FieldType, fieldTypesOf, unwrap } from "./type-mapping.js";

export interface Forms {
  /** Such as `Ptr`, `Array` and `ArrayMap`. A nested wrapper comes after the wrappers inside it. */
  readonly wrappers: Set<string>;
  hasInputs: boolean;
}

export function findForms(bound: Package, modules: Modules, adaptType: AdaptType): (definition: Definition) => Forms {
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
  function use({ type, required }: FieldType, isInput: boolean): void {
    const { leaf, form } = unwrap(type);
    if (!("definition" in leaf) || leaf.definition.package !== bound) return;
    need(leaf.definition, form || (required || leaf.kind === "resource" ? "" : "Ptr"), isInput);
  }
  function propagate(): void {
    for (let definition = changed.pop(); definition; definition = changed.pop()) {
      const forms = found.get(definition);
      if (definition.kind !== "object" || !forms) continue;
      for (const property of definition.properties) {
        const fieldType = adaptType(property, modules.of(definition));
        use(fieldType, forms.hasInputs);
        // A field that is read through a pointer may be missing, so it needs its optional form too.
        if (forms.wrappers.has("Ptr")) use({ ...fieldType, required: false }, forms.hasInputs);
      }
    }
  }

  for (const module of modules.all)
    for (const [fieldType, isInput] of fieldTypesOf(module)) use(adaptType(fieldType, module), isInput);
  for (const resource of bound.resources()) {
    const hasContainers = options.flag("generateResourceContainerTypes") && resource.kind !== "provider";
    for (const form of hasContainers ? ["Array", "Map"] : [""]) need(resource, form, true);
  }
  propagate();
  // A type that this package never uses exists for other packages, which may use it as an input or an output.
  for (const type of bound.types().filter((each) => !found.has(each))) need(type, "Ptr", true);
  propagate();
  return (definition) => found.get(definition) ?? { wrappers: new Set(), hasInputs: false };
}
