// Calls an emitter through its gRPC service, in memory.
import { createClient, createNetwork } from "@purlin/protocol";
import {
  CodegenDefinition,
  type GeneratePackageRequest,
  type GenerateProgramRequest,
} from "@purlin/protocol/purlin/v1/codegen";
import type { PackageSpec } from "@purlin/schema";
import type { emitterComponent } from "../../src/index.js";
import { AWKWARD, loaderOf, programFolder, SHOP } from "./fixtures.js";

/** The text of each file, by its path. */
export type Files = Record<string, string>;

type Generated = { path: string; text: string };

async function collect(generated: AsyncIterable<Generated> | Iterable<Generated>): Promise<Files> {
  const files: Files = {};
  for await (const { path, text } of generated) {
    if (path in files) throw new Error(`${path} is generated twice`);
    files[path] = text;
  }
  return files;
}

/** `schemas` are what the loader knows, before the two fixtures. */
export async function startEmitter(component: ReturnType<typeof emitterComponent>, schemas: PackageSpec[] = []) {
  const network = createNetwork();
  const { services } = await component({ network, env: {}, cwd: "/", args: [], output: () => undefined });
  const { address } = await network.listen([...services, loaderOf([...schemas, SHOP, AWKWARD])], "memory");
  const client = createClient(CodegenDefinition, network.connect(address));

  async function program(request: Partial<GenerateProgramRequest>) {
    const { files, diagnostics } = await client.generateProgram({ loaderAddress: address, strict: true, ...request });
    const problems = diagnostics.map(
      ({ subject, summary }) => `${subject?.filename}:${subject?.start?.line}: ${summary}`,
    );
    return { files: await collect(files), diagnostics, problems };
  }
  return {
    program,
    check: (request: Partial<GenerateProgramRequest>) => client.checkProgram({ loaderAddress: address, ...request }),
    sdk: (schema: object, request: Partial<GeneratePackageRequest> = {}) =>
      collect(client.generatePackage({ schema: JSON.stringify(schema), loaderAddress: address, ...request })),
    describe: (schema: object) => client.describePackage({ schema: JSON.stringify(schema), loaderAddress: address }),
    compile: (directory: string) => collect(client.compilePackage({ directory })),
    /** Converts one of the fixture programs to a whole project. */
    async project(name: string): Promise<Files> {
      const request = { sourceDirectory: programFolder(name), project: JSON.stringify({ name }) };
      const { files, problems } = await program({ ...request, targetDirectory: "/out" });
      expect(problems).toEqual([]);
      return files;
    },
  };
}

export function without(files: Files, paths: RegExp): Files {
  return Object.fromEntries(Object.entries(files).filter(([path]) => !paths.test(path)));
}
