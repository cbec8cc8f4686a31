// A program with no SDK: a gRPC client in this process, which the CLI reaches through `--client`.
import { STACK_TYPE } from "@purlin/model";
import { createClient, createNetwork, implement, type Listener } from "@purlin/protocol";
import { LanguageRuntimeDefinition } from "@purlin/protocol/pulumi/language";
import { ResourceMonitorDefinition } from "@purlin/protocol/pulumi/resource";
import { FILLER, THING } from "./projects.js";

export function serveRawProgram(size: number): Promise<Listener> {
  const network = createNetwork();
  const service = implement(LanguageRuntimeDefinition, {
    getRequiredPackages: () => ({}),
    async run({ monitorAddress, project, stack }) {
      const channel = network.connect(monitorAddress);
      const monitor = createClient(ResourceMonitorDefinition, channel);
      const { urn } = await monitor.registerResource({ type: STACK_TYPE, name: `${project}-${stack}` });
      const thing = { type: THING, custom: true, parent: urn, object: { filler: FILLER } };
      await Promise.all(
        Array.from({ length: size }, (_, at) => monitor.registerResource({ ...thing, name: `r${at}` })),
      );
      await monitor.registerResourceOutputs({ urn, outputs: {} });
      channel.close();
      return {};
    },
  });
  return network.listen([service], "loopback");
}
