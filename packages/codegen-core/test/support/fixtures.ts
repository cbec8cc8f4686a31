// The schemas and programs that the tests of every emitter, and of the PCL host, start from.
import { readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { implement, type Service } from "@purlin/protocol";
import { LoaderDefinition } from "@purlin/protocol/pulumi/codegen/loader";
import type { PackageSpec } from "@purlin/schema";
import { parse } from "yaml";

const fixture = (path: string): string => fileURLToPath(new URL(`../fixtures/${path}`, import.meta.url));

export const SHOP: PackageSpec = parse(readFileSync(fixture("schemas/shop.yaml"), "utf8"));
export const AWKWARD: PackageSpec = parse(readFileSync(fixture("schemas/awkward.yaml"), "utf8"));

export const PROGRAMS = ["resources", "expressions", "components", "parts"];
export const programFolder = (name: string): string => fixture(`programs/${name}`);

/** A `Loader` service that knows these schemas. Of two with one name, the first wins. */
export function loaderOf(schemas: readonly PackageSpec[]): Service {
  return implement(LoaderDefinition, {
    getSchema(request) {
      const wanted = request.parameterization?.name ?? request.package;
      const schema = schemas.find(({ name }) => name === wanted);
      if (!schema) throw new Error(`no plugin serves ${wanted}`);
      return { schema: Buffer.from(JSON.stringify(schema)) };
    },
  });
}
