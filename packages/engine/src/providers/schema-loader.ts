import { implement, type Service } from "@purlin/protocol";
import { LoaderDefinition } from "@purlin/protocol/pulumi/codegen/loader";
import { connect, type LaunchContext, requestFor } from "./launch.js";
import { normalizeVersion, type PackageSpec } from "./package-spec.js";

/** Passes on the schemas of providers, to a host that checks a program against them. */
export function schemaLoader(context: () => LaunchContext): Service {
  const schemas = new Map<string, Promise<string>>();
  return implement(LoaderDefinition, {
    async getSchema({ package: name, version, downloadUrl, parameterization }) {
      const spec = { name, version: version ? normalizeVersion(version) : undefined, downloadUrl, parameterization };
      const key = JSON.stringify(spec);
      const { control, ports } = context();
      const read = (): Promise<string> => readSchema(spec, context());
      const schema =
        schemas.get(key) ?? control.track(ports.cachedSchema?.(requestFor(spec), parameterization, read) ?? read());
      schemas.set(key, schema);
      return { schema: Buffer.from(await schema) };
    },
  });
}

async function readSchema(spec: PackageSpec, context: LaunchContext): Promise<string> {
  const { connection } = await connect(spec, context);
  const request = { subpackageName: spec.parameterization?.name, subpackageVersion: spec.parameterization?.version };
  try {
    return (
      await connection.call("GetSchema", (client) => client.getSchema(request, { signal: context.control.signal }))
    ).schema;
  } finally {
    await connection.close();
  }
}
