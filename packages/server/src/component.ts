import { PurlinError } from "@purlin/model";
import type { Component } from "@purlin/plugin-kit";
import { implement } from "@purlin/protocol";
import { ServerDefinition, type ServerStorage } from "@purlin/protocol/purlin/v1/server";
import { backUp, createToken, restore, rotateKey } from "./maintenance.js";
import { type Server, startServer } from "./server.js";
import type { Settings } from "./settings.js";

export const component: Component = ({ cwd, env, output }) => {
  const settingsOf = (storage: ServerStorage | undefined): Settings => ({ ...storage, cwd, env });
  const log = (line: string): void => output("stderr", `${new Date().toISOString()} ${line}\n`);
  let running: Server | undefined;
  async function close(): Promise<void> {
    const server = running;
    running = undefined;
    await server?.close();
  }
  const service = implement(ServerDefinition, {
    async start({ storage, ...options }) {
      if (running) throw new PurlinError("INVALID_REQUEST", "the server is running already");
      running = await startServer({ ...options, ...settingsOf(storage), log });
      return { url: running.url, firstToken: running.firstToken };
    },
    async reloadCertificate() {
      await running?.reloadCertificate();
      return {};
    },
    stop: () => close().then(() => ({})),
    backUp: async ({ storage, file }) => ({ rows: await backUp(settingsOf(storage), file) }),
    restore: async ({ storage, file }) => ({ rows: await restore(settingsOf(storage), file) }),
    createToken: async ({ storage, user }) => ({ token: await createToken(settingsOf(storage), user) }),
    rotateKey: (storage) => rotateKey(settingsOf(storage)),
  });
  return { services: [service], close };
};
