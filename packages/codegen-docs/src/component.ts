import { emitterComponent, type GeneratedFile, type Request } from "@purlin/codegen-core";
import { readFile } from "node:fs/promises";
import type { Component } from "@purlin/plugin-kit";
import type { Package } from "@purlin/schema";
import { memberPage, modulePage } from "./pages.js";
import { SiteMap } from "./site-map.js";

export const component: Component = emitterComponent({ generate });

async function* generate(bound: Package, { descriptions }: Request): AsyncIterable<GeneratedFile> {
  const site = new SiteMap(bound, descriptions);
  const index: (readonly [name: string, kind: string, path: string, token: string, properties: string])[] = [];
  for (const module of site.modules.all) {
    yield modulePage(site, module);
    for (const member of [...module.resources, ...module.functions, ...module.objects, ...module.enums]) {
      yield memberPage(site, member);
      const properties = "inputs" in member ? [...member.inputs, ...(member.outputs ?? [])] : [];
      const words = new Set(("properties" in member ? member.properties : properties).map(({ name }) => name));
      const name = [...module.path, member.name].join(".");
      index.push([name, site.kindOf(member), site.pathOf(member).join("/"), member.token, [...words].join(" ")]);
    }
  }
  // The index is a script, not JSON, because a page opened from a file:// URL cannot use fetch.
  yield ["search-index.js", `globalThis.SEARCH_INDEX = ${JSON.stringify(index)};\n`];
  for (const name of ["search.js", "tabs.js", "style.css"])
    yield [name, await readFile(new URL(`../static/${name}`, import.meta.url), "utf8")];
}
