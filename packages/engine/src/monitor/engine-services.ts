import { present, PULUMI_VERSION, PurlinError, type Severity } from "@purlin/model";
import { implement, type Service } from "@purlin/protocol";
import { HealthCheckResponse_ServingStatus, HealthDefinition } from "@purlin/protocol/grpc/health/v1/health";
import { EngineDefinition } from "@purlin/protocol/pulumi/engine";
import { ResourceStatusDefinition } from "@purlin/protocol/pulumi/resource_status";
import satisfies from "semver/functions/satisfies.js";
import type { Reporter } from "../events/reporter.js";
import type { ViewInbox } from "../run/view-inbox.js";

/** In the order of their numbers. */
const SEVERITIES: readonly Severity[] = ["debug", "info", "warning", "error"];

/** What every plugin and program may call. */
export function engineServices(reporter: Reporter, views: ViewInbox): Service[] {
  let root = "";
  return [
    implement(EngineDefinition, {
      async log({ severity, message, urn, streamId, ephemeral }) {
        reporter.relay(SEVERITIES[severity] ?? "info", message, present({ urn, streamID: streamId, ephemeral }));
        await reporter.options.whenReady?.();
        return {};
      },
      requirePulumiVersion({ pulumiVersionRange }) {
        if (satisfies(PULUMI_VERSION, pulumiVersionRange)) return {};
        throw new PurlinError(
          "PULUMI_VERSION_UNSUPPORTED",
          `Purlin stands in for Pulumi ${PULUMI_VERSION}, which is outside the range "${pulumiVersionRange}"`,
        );
      },
      startDebugging({ config = {}, message }) {
        reporter.emit({ startDebuggingEvent: { config } });
        reporter.log("info", `Waiting for a debugger to attach ${message}`);
        return {};
      },
      setRootResource: ({ urn }) => ((root = urn), {}),
      getRootResource: () => ({ urn: root }),
    }),
    implement(HealthDefinition, { check: () => ({ status: HealthCheckResponse_ServingStatus.SERVING }) }),
    implement(ResourceStatusDefinition, { publishViewSteps: ({ token, steps }) => (views.publish(token, steps), {}) }),
  ];
}
