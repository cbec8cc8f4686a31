import * as os from "node:os";
import { join } from "node:path";
import { jest } from "@jest/globals";
import { temporaryFolder, write } from "./support.js";

const home = temporaryFolder();
const withHome = { ...os, homedir: () => home };
jest.unstable_mockModule("node:os", () => ({ ...withHome, default: withHome }));

test.each(["~/global", "${HOME}/global", join(home, "global")])(
  "a package is found under npm's prefix (%#)",
  async (prefix) => {
    const main = write(join(home, "global/lib/node_modules/@purlin/language-fake/main.js"), "");
    for (const name of Object.keys(process.env)) if (/^npm_config_prefix$/i.test(name)) delete process.env[name];
    write(join(home, ".npmrc"), `prefix=${prefix}\n`);
    // The prefix is read when the module loads.
    jest.resetModules();
    const { resolveFirstParty } = await import("../src/first-party.js");
    expect(resolveFirstParty("language-fake/main.js", {}, "/")).toBe(main);
  },
);
