import { readFileSync } from "node:fs";
import { type GeneratedFile, type Module, pluginOf, quote, usageOf } from "@purlin/codegen-core";
import type { ObjectType, Package } from "@purlin/schema";
import { enumClass, type ClassSpec, inputClass, outputClass, typedDict } from "./classes.js";
import { HEADER, literal, PythonFile } from "./file.js";
import { writeFunction } from "./function.js";
import { attributeNames, layoutOf, type Shape } from "./layout.js";
import { manifestFiles } from "./manifest.js";
import { writeIndex } from "./module-index.js";
import { writeResource } from "./resource.js";

export function* generateSdk(bound: Package): Iterable<GeneratedFile> {
  const layout = layoutOf(bound);
  const externals = new Set<Package>();
  for (const module of layout.modules.all) {
    const exports = new Map<string, readonly string[]>();
    for (const file of filesOf(bound, module)) {
      if (file.isEmpty) continue;
      exports.set(file.name, file.exported);
      for (const other of file.externals) externals.add(other);
      yield file.finish();
    }
    const index = new PythonFile(bound, module, "__init__");
    const hasOutputs = exports.delete("outputs");
    writeIndex(index, exports, hasOutputs);
    yield index.finish();
  }
  yield [`${layout.packageName}/_utilities.py`, utilitiesOf(bound)];
  yield* manifestFiles(bound, externals);
}

function* filesOf(bound: Package, module: Module): Iterable<PythonFile> {
  const layout = layoutOf(bound);
  for (const member of [...module.resources, ...module.functions]) {
    const file = new PythonFile(bound, module, layout.fileOf(member));
    if (member.kind === "function") writeFunction(file, member);
    else writeResource(file, member);
    yield file;
  }
  const classSpecOf = (type: ObjectType, shape: Shape): ClassSpec => {
    const { description, deprecation, properties } = type;
    return {
      name: layout.objectName(type, shape),
      description,
      deprecation,
      properties,
      attribute: attributeNames(properties),
    };
  };
  const enums = new PythonFile(bound, module, "_enums");
  const inputs = new PythonFile(bound, module, "_inputs");
  const outputs = new PythonFile(bound, module, "outputs");
  for (const type of module.enums) {
    enums.add(enumClass(enums, layout.nameOf(type), type));
    enums.exported.push(layout.nameOf(type));
  }
  for (const type of module.objects) {
    for (const shape of layout.inputShapes(type)) {
      const classSpec = classSpecOf(type, shape);
      inputs.add(layout.hasDicts && typedDict(inputs, classSpec, shape), inputClass(inputs, classSpec, shape));
      inputs.exported.push(classSpec.name, ...(layout.hasDicts ? [`${classSpec.name}Dict`] : []));
    }
    if (!usageOf(type).output) continue;
    outputs.add(outputClass(outputs, classSpecOf(type, "output"), true));
    outputs.exported.push(layout.objectName(type, "output"));
  }
  yield* [enums, inputs, outputs];
}

function utilitiesOf(bound: Package): string {
  const { version, server, base } = pluginOf(bound);
  const registration = base && {
    base_provider_name: base.name,
    base_provider_version: base.version,
    base_provider_download_url: server,
    package_name: bound.name,
    package_version: version,
    base64_parameter: base.value,
    ...(base.isExtension && { extension: true }),
  };
  const entries = Object.entries(registration ?? {}).map(([name, value]) => `${quote(name)}: ${literal(value)}`);
  const values: Record<string, string> = {
    NAME: quote(bound.name),
    VERSION: quote(version),
    SERVER: quote(server),
    REGISTRATION: `{${entries.join(", ")}}`,
  };
  const template = readFileSync(new URL("../runtime/utilities.py", import.meta.url), "utf8");
  return `${HEADER}\n${template.replace(/^([A-Z]+)(: .*? = ).*$/gm, (line, name: string, type: string) => (name in values ? name + type + values[name] : line))}`;
}
