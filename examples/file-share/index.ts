import { readFileSync } from "node:fs";
import { resolve } from "node:path";
import { Command, Directory, File, Random } from "@pulumi/machine";
import { Config, interpolate, jsonStringify, type Output } from "@pulumi/pulumi";

const port = new Config().requireNumber("port");

const home = new Directory("home", { path: "share" });
const files = new Directory("files", { path: interpolate`${home.path}/files` });
new File("welcome", {
  path: interpolate`${files.path}/welcome.txt`,
  content: "Put files in this folder to share them.\n",
});

// The password is a secret, so the content of the settings file is one too. State holds both encrypted.
const secret = new Random("password", { length: 20 });
new File("settings", {
  path: interpolate`${home.path}/settings.json`,
  content: jsonStringify({ port, password: secret.result }),
  mode: "0600",
});

const server = new File("server", {
  path: interpolate`${home.path}/server.mjs`,
  content: readFileSync("server.mjs", "utf8"),
});
new Command("syntax-check", { create: "node --check server.mjs", directory: home.path, triggers: [server.sha256] });

export const start: Output<string> = server.path.apply((path) => `node ${resolve(path)}`);
export const url: string = `http://127.0.0.1:${port}/`;
export const password: Output<string> = secret.result;
