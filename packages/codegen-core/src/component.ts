import { PurlinError } from "@purlin/model";
import type { Component, ComponentContext } from "@purlin/plugin-kit";
import { implement } from "@purlin/protocol";
import {
  CodegenDefinition,
  type GeneratePackageRequest,
  type PackageDescription,
} from "@purlin/protocol/purlin/v1/codegen";
import { loadPackage, type Package, parseSchema } from "@purlin/schema";
import type { GeneratedFile } from "./generated-file.js";
import { schemaLoader } from "./loader.js";
import type { ProgramEmitter } from "./program/generate.js";

export interface Request extends GeneratePackageRequest {
  readonly context: ComponentContext;
}

/** The code generator for one language. */
export interface Emitter {
  /** Yields the files of an SDK. Each is sent as soon as it is made, so a large SDK is never held in memory whole. */
  generate(bound: Package, request: Request): Iterable<GeneratedFile> | AsyncIterable<GeneratedFile>;
  /** Returns the import statement and the signatures that a reference shows for this language. */
  describe?(bound: Package): PackageDescription;
  /** Compiles a generated SDK, for a language whose runtime cannot load the sources. */
  compile?(directory: string): AsyncIterable<GeneratedFile>;
  /** Loads the emitter of programs. */
  program?(): Promise<ProgramEmitter>;
}

/** Serves an emitter as the gRPC service `purlin.v1.Codegen`. */
export function emitterComponent(emitter: Emitter): Component {
  return (context) => ({
    services: [
      implement(CodegenDefinition, {
        async *generatePackage(request) {
          for await (const [path, text] of emitter.generate(await open(request, context), { ...request, context }))
            yield { path, text };
        },
        async *compilePackage({ directory }) {
          for await (const [path, text] of emitter.compile?.(directory) ?? []) yield { path, text };
        },
        async generateProgram(request) {
          if (!emitter.program) throw new PurlinError("COMMAND_UNSUPPORTED", "this emitter writes no programs");
          const { generateProgram } = await import("./program/generate.js");
          return generateProgram(await emitter.program(), request, context.network);
        },
        async checkProgram(request, { signal }) {
          if (!emitter.program) throw new PurlinError("COMMAND_UNSUPPORTED", "this emitter writes no programs");
          const { checkProgram } = await import("./program/generate.js");
          const job = { env: context.env, signal };
          return { diagnostics: await checkProgram(await emitter.program(), request, context.network, job) };
        },
        describePackage: async (request) => emitter.describe?.(await open(request, context)) ?? {},
      }),
    ],
  });
}

async function open({ schema, loaderAddress }: GeneratePackageRequest, context: ComponentContext): Promise<Package> {
  return loadPackage(await parseSchema(schema, "the schema"), (name, version) =>
    schemaLoader(context.network, loaderAddress)({ name, version }).catch(() => undefined),
  );
}
