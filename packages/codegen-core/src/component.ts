import type { Component, ComponentContext } from "@purlin/plugin-kit";
import { createClient, implement } from "@purlin/protocol";
import { LoaderDefinition } from "@purlin/protocol/pulumi/codegen/loader";
import {
  CodegenDefinition,
  type GeneratePackageRequest,
  type PackageDescription,
} from "@purlin/protocol/purlin/v1/codegen";
import { loadPackage, type Package, parseSchema } from "@purlin/schema";

export type GeneratedFile = readonly [path: string, text: string];

export interface Request extends GeneratePackageRequest {
  readonly context: ComponentContext;
}

/** One language. It is all that a new language needs, beside its host. */
export interface Emitter {
  /** Each file is sent as it is made, so a large SDK is never whole in memory. */
  generate(bound: Package, request: Request): Iterable<GeneratedFile> | AsyncIterable<GeneratedFile>;
  describe?(bound: Package): PackageDescription;
  compile?(directory: string): AsyncIterable<GeneratedFile>;
}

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
        describePackage: async (request) => emitter.describe?.(await open(request, context)) ?? {},
      }),
    ],
  });
}

async function open(
  { schema, loaderAddress }: GeneratePackageRequest,
  { network }: ComponentContext,
): Promise<Package> {
  return loadPackage(await parseSchema(schema, "the schema"), async (name, version) => {
    if (!loaderAddress) return undefined;
    const channel = network.connect(loaderAddress);
    const reply = await createClient(LoaderDefinition, channel)
      .getSchema({ package: name, version })
      .catch(() => undefined);
    channel.close();
    return reply && Buffer.from(reply.schema).toString();
  });
}
