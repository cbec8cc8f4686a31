import type { Component } from "@purlin/plugin-kit";
import { type Channel, implement } from "@purlin/protocol";
import { BackendDefinition } from "@purlin/protocol/purlin/v1/backend";
import { connectKeyService } from "./encryption/key-service.js";
import { renewOnThread } from "./lease/renewer.js";
import { createBackendService } from "./service.js";
import { openStore, printableUrl } from "./stores/open.js";

export const component: Component = ({ env, cwd, telemetry, output, network }) => {
  const notify = (message: string): void => output("stderr", `${message}\n`);
  let secrets: Channel | undefined;
  const backend = createBackendService(async ({ url, secretsAddress }) => {
    secrets = secretsAddress ? network.connect(secretsAddress) : undefined;
    const address = { url, env, cwd };
    return {
      store: await openStore(address, telemetry),
      url: printableUrl(url),
      env,
      renewer: renewOnThread(address),
      keyService: secrets && connectKeyService(secrets),
      notify,
    };
  });
  return {
    services: [implement(BackendDefinition, backend.handlers)],
    close: () => backend.close().finally(() => secrets?.close()),
  };
};
