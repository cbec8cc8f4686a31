// A registry and a linter of workflows. npm's cache gets all that the packages, and the repository itself, install.
import { join } from "node:path";
import { publishedWorkspaces } from "../workspaces.js";
import { conda, type Install, npm, read } from "./commands.js";

const wanted = publishedWorkspaces()
  .flatMap(({ manifest }) => Object.entries(manifest.dependencies ?? {}))
  .filter(([name]) => !name.startsWith("@purlin/"))
  .map(([name, range]) => `npm:${name}@${range}`);
// Under aliases, since two packages may ask for different versions.
const dependencies = Object.fromEntries([...new Set(wanted)].map((spec, at) => [`dependency-${at}`, spec]));
const lock = JSON.parse(read("package-lock.json")) as { packages: object };
const manifests = Object.keys(lock.packages)
  .filter((folder) => !folder.includes("node_modules"))
  .map((folder) => join(folder, "package.json"));

export const INSTALLS: Readonly<Record<string, Install>> = {
  shipping: { commands: [npm("verdaccio", "verdaccio@6.8.0"), conda("actionlint", "actionlint", "shellcheck")] },
  "shipping-cache": {
    files: { "shipping/package.json": JSON.stringify({ dependencies }) },
    commands: [[...npm("shipping"), "--no-package-lock"]],
  },
  "shipping-clone": {
    files: Object.fromEntries([...manifests, "package-lock.json"].map((path) => [`clone/${path}`, read(path)])),
    commands: [[...npm("clone"), "--ignore-scripts"]],
  },
};
