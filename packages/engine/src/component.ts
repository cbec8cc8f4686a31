import type { EngineEvent } from "@purlin/model";
import type { Component, ComponentContext } from "@purlin/plugin-kit";
import { AsyncQueue, implement, toEventMessage } from "@purlin/protocol";
import { DeploymentDefinition, type DeployRequest, type DeployResponse } from "@purlin/protocol/purlin/v1/deployment";
import { Deployer } from "./deploy.js";
import { connectPorts } from "./service/remote-ports.js";

interface Running {
  readonly deployer: Deployer;
  readonly ended: Promise<void>;
}

/** Beyond this, programs and plugins have to wait before they can say more. Steps never wait. */
const MAX_UNREAD_EVENTS = 4096;

export const component: Component = (context) => {
  const running = new Map<string, Running>();
  const service = implement(DeploymentDefinition, {
    deploy(request, { signal }) {
      const responses = new AsyncQueue<DeployResponse>();
      const { deployer, ended } = start(request, context, responses);
      running.set(request.runId, { deployer, ended });
      const abandon = (): void => deployer.abandon();
      signal.addEventListener("abort", abandon);
      void ended.finally(() => {
        signal.removeEventListener("abort", abandon);
        running.delete(request.runId);
      });
      return responses;
    },
    interrupt({ runId }) {
      running.get(runId)?.deployer.interrupt();
      return {};
    },
  });
  async function close(): Promise<void> {
    for (const { deployer } of running.values()) deployer.abandon();
    await Promise.all([...running.values()].map(({ ended }) => ended));
  }
  return { services: [service], close };
};

function start(request: DeployRequest, context: ComponentContext, responses: AsyncQueue<DeployResponse>): Running {
  let sequence = 0;
  const ports = connectPorts(request, context, (payload) => {
    const event: EngineEvent = { sequence: sequence++, timestamp: Math.floor(Date.now() / 1000), ...payload };
    const { json, largeTexts } = toEventMessage(event);
    responses.push({ payload: { $case: "eventJson", value: json }, largeTexts });
  });
  const deployer = new Deployer(request, { ...ports, whenReady: () => responses.whenReady(MAX_UNREAD_EVENTS) });
  const ended = deployer
    .deploy()
    .then((result) => responses.push({ payload: { $case: "result", value: result }, largeTexts: {} }))
    .then(
      () => responses.end(),
      (error: unknown) => responses.fail(error),
    )
    .finally(() => ports.close());
  return { deployer, ended };
}
