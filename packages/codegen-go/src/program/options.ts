// The options of resources and of invokes.
import { quote, title } from "@purlin/codegen-core";
import type { Alias, Expression, ResourceOptions } from "@purlin/pcl";
import type { Printer } from "./printer.js";
import { composite } from "./syntax.js";
import { BOOL, type GoType, listOf, mapOf, STRING } from "./types.js";

export function printOptions(options: ResourceOptions, printer: Printer): string[] {
  const { file } = printer;
  const given = Object.entries(options).map(([name, value]) =>
    printOption(name as keyof ResourceOptions, value, printer),
  );
  return file.isComponent && !options.parent ? [`${file.core("Parent")}(component)`, ...given] : given;
}

function printOption(name: keyof ResourceOptions, value: unknown, printer: Printer): string {
  const { file, types, inputs } = printer;
  const node = value as Expression;
  const option = (code: string, called = title(name)): string => `${file.core(called)}(${code})`;
  const struct = (type: string, print: (part: Expression, name: string) => string): string =>
    `&${composite(
      file.core(type),
      Object.entries(value as Record<string, Expression>).map(([part, it]) => ({
        key: title(part),
        code: print(it, part),
      })),
    )}`;
  const provider = (it: Expression): string => {
    const made = printer.value(it);
    return made.type.name.startsWith("*") ? made.code : printer.to(it, types.opaque("ProviderResource")).code;
  };
  switch (name) {
    case "parent":
    case "deletedWith":
      return option(printer.to(node, types.anyResource).code);
    case "provider":
      return option(provider(node));
    case "providers":
      return option(
        node.kind === "tuple"
          ? node.items.map((it) => provider(it.value)).join(", ")
          : `${printer.to(node, listOf(types.opaque("ProviderResource"))).code}...`,
      );
    case "dependsOn":
    case "replaceWith": {
      const list = listOf(types.anyResource);
      if (node.type.kind !== "output") return option(printer.to(node, list).code);
      const output: GoType = { kind: "output", name: file.core("ResourceArrayOutput"), element: list };
      return option(printer.to(node, output).code, "DependsOnInputs");
    }
    case "protect":
    case "retainOnDelete":
    case "deleteBeforeReplace":
      return option(printer.to(node, BOOL).code);
    case "replacementTrigger":
      return option(inputs.untyped(node));
    case "import":
      return option(`${file.core("ID")}(${printer.string(node)})`);
    case "version":
      return option(printer.string(node));
    case "pluginDownloadURL":
      return option(printer.string(node), "PluginDownloadURL");
    case "envVarMappings":
      return option(printer.to(node, mapOf(STRING)).code);
    case "ignoreChanges":
    case "replaceOnChanges":
    case "hideDiffs":
    case "additionalSecretOutputs":
      return option(
        composite(
          "[]string",
          (value as string[]).map((path) => ({ code: quote(path) })),
        ),
      );
    case "aliases":
      return option(
        composite(
          `[]${file.core("Alias")}`,
          (value as Alias[]).map((alias) => ({ code: printAlias(alias, printer) })),
        ),
      );
    case "customTimeouts":
      return option(
        struct("CustomTimeouts", (it) => printer.string(it)),
        "Timeouts",
      );
    case "hooks":
      return option(
        struct("ResourceHookBinding", (it, part) => printer.to(it, listOf(hookType(part === "onError", printer))).code),
        "ResourceHooks",
      );
  }
}

export function hookType(isError: boolean, { file }: Printer): GoType {
  return { kind: "opaque", name: `*${file.core(isError ? "ErrorHook" : "ResourceHook")}` };
}

function printAlias(alias: Alias, printer: Printer): string {
  const { file, types } = printer;
  const fields = Object.entries(alias).map(([part, node]) => {
    if (part === "parent") return `Parent: ${printer.to(node, types.anyResource).code}`;
    if (part === "noParent") return `NoParent: ${file.core("Bool")}(${printer.condition(node)})`;
    return part === "urn"
      ? `URN: ${file.core("URN")}(${printer.string(node)})`
      : `${title(part)}: ${file.core("String")}(${printer.string(node)})`;
  });
  return `{${fields.join(", ")}}`;
}
