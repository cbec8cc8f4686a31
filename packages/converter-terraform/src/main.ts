import { toWireDiagnostic } from "@purlin/codegen-core/program";
import { serveComponent } from "@purlin/plugin-kit";
import { createClient, implement } from "@purlin/protocol";
import { MapperDefinition } from "@purlin/protocol/pulumi/codegen/mapper";
import { ConverterDefinition } from "@purlin/protocol/pulumi/converter";
import { openTelemetry } from "@purlin/telemetry";
import { type Mapper, mapperOf } from "@purlin/terraform-config";
import { convertProgram } from "./program.js";
import { Reporter } from "./reporter.js";
import { convertState } from "./state.js";

await serveComponent(
  ({ network, cwd }) => {
    const mapperAt = (address: string): Mapper => mapperOf(createClient(MapperDefinition, network.connect(address)));
    const converter = implement(ConverterDefinition, {
      async convertProgram(request) {
        const diagnostics = await convertProgram(request, mapperAt(request.mapperTarget));
        return { diagnostics: diagnostics.map(toWireDiagnostic) };
      },
      async convertState({ args, mapperTarget }) {
        const reporter = new Reporter();
        const resources = await convertState(args, cwd, mapperAt(mapperTarget), reporter);
        return { resources, diagnostics: reporter.diagnostics.map(toWireDiagnostic) };
      },
    });
    return { services: [converter] };
  },
  "loopback",
  openTelemetry,
);
