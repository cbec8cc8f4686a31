// What `package info` shows.
import { PurlinError } from "@purlin/model";
import type { Member, Package, PackageFunction, Property, Resource } from "@purlin/schema";
import { withPlugins } from "../session/with-plugins.js";
import type { ToolWorkspace } from "../workspace.js";
import { assertValid, externalLoader, type PackageOptions } from "./inspect.js";
import { resolvePackage, sourceFrom } from "../session/source.js";

export interface PackageInfo {
  readonly title: string;
  readonly description: string;
  readonly sections: readonly { readonly heading: string; readonly entries: readonly Entry[] }[];
}

interface Entry {
  readonly name: string;
  /** A property's type, or what a module holds. */
  readonly detail: string;
  readonly description: string;
}

export function describePackage(
  workspace: ToolWorkspace,
  source: string,
  options: PackageOptions<"package info"> = {},
): Promise<PackageInfo> {
  return withPlugins(workspace, options, async (plugins) => {
    const { describeType, loadPackage } = await import("@purlin/schema");
    const { document, spec } = await resolvePackage(plugins, await sourceFrom(source, options, workspace.project));
    await assertValid(plugins, document);
    const bound = await loadPackage({ ...document, spec }, externalLoader(plugins));
    const { module } = options;
    const isInModule = (member: Member): boolean => module === undefined || moduleOf(member) === module;
    const resources = bound.resources().filter(isInModule);
    const functions = bound.functions().filter(isInModule);
    const properties = (heading: string, list: readonly Property[] = []): PackageInfo["sections"][number] => ({
      heading,
      entries: list.map(({ name, type, required, description }) => ({
        name,
        detail: describeType(type) + (required ? ", required" : ""),
        description: firstParagraph(description),
      })),
    });
    if (options.resource === undefined && options.function === undefined)
      return module === undefined ? wholePackage(bound) : oneModule(module, resources, functions);
    const member =
      options.resource === undefined
        ? theOne("function", functions, options.function ?? "")
        : theOne("resource", resources, options.resource);
    const returned = member.kind === "function" && member.returns;
    return {
      title: member.token,
      description: firstParagraph(member.description),
      sections: [
        properties("Inputs", member.inputs),
        returned
          ? { heading: "Result", entries: [{ name: describeType(returned), detail: "", description: "" }] }
          : properties("Outputs", member.outputs),
      ],
    };
  });
}

function wholePackage(bound: Package): PackageInfo {
  const counts = new Map<string, { resources: number; functions: number }>();
  for (const member of [...bound.resources(), ...bound.functions()]) {
    const count = counts.get(moduleOf(member)) ?? { resources: 0, functions: 0 };
    count[member.kind === "function" ? "functions" : "resources"]++;
    counts.set(moduleOf(member), count);
  }
  const entries = [...counts].map(([name, { resources, functions }]) => ({
    name,
    description: "",
    detail: `resources: ${resources}, functions: ${functions}`,
  }));
  return {
    title: `${bound.name} ${bound.version ?? ""}`.trim(),
    description: firstParagraph(bound.spec.description),
    sections: [{ heading: "Modules", entries }],
  };
}

function oneModule(module: string, resources: readonly Resource[], functions: readonly PackageFunction[]): PackageInfo {
  if (resources.length + functions.length === 0)
    throw new PurlinError("UNKNOWN_TYPE", `the package has no module "${module}"`, {
      hint: "Leave out --module for a list of them.",
    });
  const entry = ({ name, description }: Member): Entry => ({
    name,
    detail: "",
    description: firstParagraph(description),
  });
  const sections = [
    { heading: "Resources", entries: resources.map(entry) },
    { heading: "Functions", entries: functions.map(entry) },
  ];
  return { title: module, description: "", sections };
}

function theOne<T extends Member>(what: string, members: readonly T[], name: string): T {
  const [first, ...others] = members.filter((member) => member.name === name || member.token === name);
  if (!first)
    throw new PurlinError("UNKNOWN_TYPE", `the package has no ${what} "${name}"`, {
      hint: "--module alone lists a module's members.",
    });
  if (others.length === 0) return first;
  throw new PurlinError("USAGE", `the modules ${[first, ...others].map(moduleOf).join(", ")} each have a ${name}`, {
    hint: "Choose one with --module.",
  });
}

function moduleOf({ module }: Member): string {
  return module || "index";
}

function firstParagraph(description = ""): string {
  return (description.trim().split(/\n\s*\n|\n(?=#|```|\{\{%)/)[0] ?? "")
    .replace(/<\/?span[^>]*>/g, "")
    .replace(/\s+/g, " ");
}
