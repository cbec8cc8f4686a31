import { type GeneratedFile, type Module, isRequiredInput } from "@purlin/codegen-core";
import { getOwn } from "@purlin/model";
import { describeType, type PackageFunction, type Property, type Type } from "@purlin/schema";
import { anchor, escape, page, tableSection } from "./html.js";
import { renderInParts, renderMarkdown, summary } from "./markdown.js";
import type { Documented, SiteMap } from "./site-map.js";
import { languageOf, tabs } from "./tabs.js";

export function modulePage(site: SiteMap, module: Module): GeneratedFile {
  const { bound } = site;
  const { path } = module;
  const isRoot = path.length === 0;
  const title = isRoot ? `${bound.spec.displayName ?? bound.name} ${bound.version ?? ""}`.trim() : path.join(".");
  const list = (heading: string, members: readonly Documented[]): string =>
    tableSection(
      heading,
      members.map((each) => [anchor(site.link(path, each), each.name), summary(each.description)]),
    );
  return pageWithNavigation(site, module, site.pathOf(module), title, [
    `<h1>${escape(title)}</h1>`,
    isRoot ? renderMarkdown(bound.spec.description) + snippets(site, ({ importStatement }) => importStatement) : "",
    tableSection(
      "Modules",
      [...module.children].map(([name, child]) => [anchor(site.link(path, child), name)]),
    ),
    module === site.modules.config ? properties(site, path, "Settings", bound.config(), true) : "",
    list("Resources", module.resources),
    list("Functions", module.functions),
    list("Types", [...module.objects, ...module.enums]),
  ]);
}

export function memberPage(site: SiteMap, member: Documented): GeneratedFile {
  const module = site.modules.of(member);
  const { introduction, examples } = renderInParts(member.description);
  const signatures = snippets(site, ({ signatures }) => getOwn(signatures, member.token));
  return pageWithNavigation(site, module, site.pathOf(member), member.name, [
    `<h1>${escape(member.name)} <small>${site.kindOf(member)}</small></h1>`,
    `<p><code>${escape(member.token)}</code></p>`,
    deprecation(member.deprecation),
    introduction,
    ...details(site, module.path, member),
    signatures && `<h2>Signature</h2>\n${signatures}`,
    examples,
  ]);
}

function details(site: SiteMap, from: readonly string[], member: Documented): string[] {
  if (member.kind === "function") return call(site, from, member, 2);
  if (member.kind === "object") return [properties(site, from, "Properties", member.properties, true)];
  if (member.kind === "enum") {
    const rows = member.values.map((each) => [
      escape(each.name ?? ""),
      `<code>${escape(JSON.stringify(each.value))}</code>`,
      deprecation(each.deprecation) + renderMarkdown(each.description),
    ]);
    return [tableSection("Values", rows)];
  }
  const given = new Set(member.inputs.map(({ name }) => name));
  const computed = member.outputs.filter(({ name }) => !given.has(name));
  return [
    properties(site, from, "Inputs", member.inputs, true),
    properties(site, from, computed.length < member.outputs.length ? "Further outputs" : "Outputs", computed, false),
    ...member.methods.flatMap(({ name, function: method }) => [
      `<h2>Method ${escape(name)}</h2>`,
      deprecation(method.deprecation) + renderMarkdown(method.description),
      ...call(site, from, method, 3),
    ]),
  ];
}

function call(
  site: SiteMap,
  from: readonly string[],
  { inputs, outputs = [], returns }: PackageFunction,
  level: number,
): string[] {
  return [
    properties(site, from, "Arguments", inputs, true, level),
    returns
      ? tableSection("Result", [[typeOf(site, from, returns)]], level)
      : properties(site, from, "Result", outputs, false, level),
  ];
}

function properties(
  site: SiteMap,
  from: readonly string[],
  heading: string,
  list: readonly Property[],
  areInputs: boolean,
  level = 2,
): string {
  const rows = list.map((property) => {
    const { value, environment = [] } = property.default ?? {};
    const notes = [
      areInputs && isRequiredInput(property) && "required",
      property.secret && "secret",
      (property.replaceOnChanges || property.willReplaceOnChanges) && "a change replaces the resource",
      property.constant !== undefined && `always ${JSON.stringify(property.constant)}`,
      environment.length > 0 && `read from ${environment.join(" or ")}`,
      value !== undefined && `default ${JSON.stringify(value)}`,
    ].flatMap((note) => (note ? `<br><small>${escape(note)}</small>` : []));
    return [
      `<code>${escape(property.name)}</code>${notes.join("")}`,
      typeOf(site, from, property.type),
      deprecation(property.deprecation) + renderMarkdown(property.description),
    ];
  });
  return tableSection(heading, rows, level);
}

function typeOf(site: SiteMap, from: readonly string[], type: Type): string {
  return describeType(type, ({ definition }) =>
    site.has(definition) ? anchor(site.link(from, definition), definition.name) : escape(definition.token),
  );
}

function snippets(site: SiteMap, pick: (description: SiteMap["descriptions"][string]) => string | undefined): string {
  const versions = new Map<string, string>();
  for (const [runtime, description] of Object.entries(site.descriptions)) {
    const code = pick(description);
    if (code) versions.set(languageOf(runtime) ?? runtime, code);
  }
  return versions.size > 0 ? tabs(versions) : "";
}

function deprecation(message: string | undefined): string {
  return message === undefined
    ? ""
    : `<div class="deprecated"><strong>Deprecated.</strong> ${renderMarkdown(message)}</div>`;
}

function pageWithNavigation(
  site: SiteMap,
  { path }: Module,
  file: readonly string[],
  title: string,
  body: readonly string[],
): GeneratedFile {
  const breadcrumbs = [site.bound.name, ...path].map((name, depth) =>
    anchor(`${"../".repeat(path.length - depth)}index.html`, name),
  );
  return [file.join("/"), page(title, "../".repeat(path.length), breadcrumbs, body)];
}
