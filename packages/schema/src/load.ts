import { parseSchema, type SchemaDocument } from "./document.js";
import type { Externals, Package } from "./model.js";
import { openPackage } from "./package.js";

/** Returns the text of another package's schema, or undefined if it is not available. */
export type PackageLoader = (name: string, version: string) => Promise<string | undefined>;

const EXTERNAL = /\/([\w-]+)\/v([^/#"\s]+)\/schema\.json#/g;

/** Fetches the packages that the document refers to, and those that they refer to. */
export async function loadExternals(document: SchemaDocument, load: PackageLoader): Promise<Externals> {
  const loaded = new Map<string, Package | undefined>();
  const externals: Externals = (name, version) => loaded.get(`${name} ${version}`);
  async function visit(referrer: SchemaDocument): Promise<void> {
    for (const [, name = "", version = ""] of referrer.json().matchAll(EXTERNAL)) {
      const key = `${name} ${version}`;
      if (name === referrer.spec.name || loaded.has(key)) continue;
      const text = await load(name, version);
      const other = text === undefined ? undefined : await parseSchema(text, `the schema of ${key}`);
      loaded.set(key, other && openPackage({ version, ...other.spec }, externals));
      if (other) await visit(other);
    }
  }
  await visit(document);
  return externals;
}

export async function loadPackage(document: SchemaDocument, load: PackageLoader): Promise<Package> {
  return openPackage(document.spec, await loadExternals(document, load));
}
