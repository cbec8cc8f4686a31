import { PurlinError } from "@purlin/model";
import type { PackageDescriptor } from "@purlin/pcl";
import { createClient, type Network } from "@purlin/protocol";
import { LoaderDefinition } from "@purlin/protocol/pulumi/codegen/loader";

/** Returns a function that fetches the text of a schema from the `Loader` service at `address`. */
export function schemaLoader(network: Network, address: string): (descriptor: PackageDescriptor) => Promise<string> {
  return async ({ name, parameterization: own, ...rest }) => {
    if (!address) throw new PurlinError("PACKAGE_UNKNOWN", "no loader of schemas was given");
    const channel = network.connect(address);
    try {
      const { schema } = await createClient(LoaderDefinition, channel).getSchema({
        ...rest,
        package: name,
        parameterization: own && { ...own, value: Buffer.from(own.value, "base64") },
      });
      return Buffer.from(schema).toString();
    } finally {
      channel.close();
    }
  };
}
