import { toWireDiagnostic } from "@purlin/codegen-core/program";
import { serveComponent } from "@purlin/plugin-kit";
import { type Client, createClient, implement } from "@purlin/protocol";
import { MapperDefinition } from "@purlin/protocol/pulumi/codegen/mapper";
import { ConverterDefinition } from "@purlin/protocol/pulumi/converter";
import { openTelemetry } from "@purlin/telemetry";
import { mapperOf, moduleMapperOf } from "@purlin/terraform-config";
import { convertProgram } from "./program.js";
import { Reporter } from "./reporter.js";
import { convertState } from "./state.js";

await serveComponent(
  ({ network, cwd, env }) => {
    const clientAt = (address: string): Client<typeof MapperDefinition> =>
      createClient(MapperDefinition, network.connect(address));
    const converter = implement(ConverterDefinition, {
      async convertProgram(request) {
        const client = clientAt(request.mapperTarget);
        const diagnostics = await convertProgram(request, mapperOf(client), moduleMapperOf(client));
        return { diagnostics: diagnostics.map(toWireDiagnostic) };
      },
      async convertState({ args, mapperTarget }) {
        const reporter = new Reporter();
        const resources = await convertState(args, { cwd, env }, mapperOf(clientAt(mapperTarget)), reporter);
        return { resources, diagnostics: reporter.diagnostics.map(toWireDiagnostic) };
      },
    });
    return { services: [converter] };
  },
  "loopback",
  openTelemetry,
);
