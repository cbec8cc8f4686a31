import type { Component } from "@purlin/plugin-kit";
import { implement } from "@purlin/protocol";
import { BackendDefinition } from "@purlin/protocol/purlin/v1/backend";
import { LOG_LEVELS } from "@purlin/telemetry";
import { Server } from "./server.js";
import { BackendService } from "./service.js";

export const component: Component = ({ env, telemetry, output }) => {
  const log = (line: string): void => telemetry?.log(LOG_LEVELS.calls, line);
  const notify = (message: string): void => output("stderr", `${message}\n`);
  const backend = new BackendService((request) => Server.open(request, env, { log, notify }));
  return { services: [implement(BackendDefinition, backend.handlers)], close: () => backend.close() };
};
