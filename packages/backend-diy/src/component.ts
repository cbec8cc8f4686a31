import type { Component } from "@purlin/plugin-kit";
import { implement } from "@purlin/protocol";
import { BackendDefinition } from "@purlin/protocol/purlin/v1/backend";
import { renewOnThread } from "./lease/renewer.js";
import { createBackendService } from "./service.js";
import { openStore, printableUrl } from "./stores/open.js";

export const component: Component = ({ env, cwd, telemetry, output }) => {
  const notify = (message: string): void => output("stderr", `${message}\n`);
  const backend = createBackendService(async (url) => {
    const address = { url, env, cwd };
    return {
      store: await openStore(address, telemetry),
      url: printableUrl(url),
      env,
      renewer: renewOnThread(address),
      notify,
    };
  });
  return { services: [implement(BackendDefinition, backend.handlers)], close: () => backend.close() };
};
