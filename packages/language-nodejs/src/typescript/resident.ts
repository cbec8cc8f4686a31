// Finds and starts a project's resident compiler: a process that stays between runs, with the project's types parsed.
import { spawn } from "node:child_process";
import { existsSync, readlinkSync, statSync } from "node:fs";
import { hostname } from "node:os";
import { dirname, join } from "node:path";
import type { Duplex } from "node:stream";
import { type Environment, isEnabled } from "@purlin/plugin-kit";
import { cacheFolder, ensurePrivateFolder } from "@purlin/plugin-kit/cache-folder";
import { digest } from "./inputs.js";
import type { CompileSettings } from "./settings.js";

/** Most systems set the first. */
const CI_VARIABLES = [
  ...["CI", "PULUMI_CI_SYSTEM", "GITHUB_ACTIONS", "GITLAB_CI", "TF_BUILD", "JENKINS_URL", "TEAMCITY_VERSION"],
  ...["CODEBUILD_BUILD_ID", "BUILDKITE", "GO_PIPELINE_NAME", "bamboo_buildKey", "BUILDER_OUTPUT"],
];

/** All that it gets of the environment, which holds credentials. A version manager needs these to find Node. */
const PASSED_VARIABLES = ["PATH", "HOME", "LD_LIBRARY_PATH"];

/** macOS allows no more. A longer path would be cut off, and name a file outside the private folder. */
const LONGEST_SOCKET_BYTES = 103;

const MOUNTS = "/proc/self/ns/mnt";

/** Nearly all that the compiler makes stays alive, and a larger young generation copies it less often. */
export const COMPILER_FLAGS: readonly string[] = ["--max-semi-space-size=64"];

/** Returns undefined where no resident compiler may be used. */
export function residentSocket(settings: CompileSettings, env: Environment): string | undefined {
  const isCi = CI_VARIABLES.some((name) => env[name] && !/^(0|false)$/i.test(env[name]));
  if (isCi || isEnabled(env, "PURLIN_DISABLE_RESIDENT_COMPILER") || settings.kind === "native") return undefined;
  const { compiler, compileScript, node, nodeVersion, nodeOptions, programDirectory } = settings;
  // Machines and containers can share a home folder, and have other files at the same path.
  const place = [hostname(), existsSync(MOUNTS) && readlinkSync(MOUNTS), statSync(programDirectory).dev];
  const name = digest(
    JSON.stringify([compiler, compileScript, node, nodeVersion, nodeOptions, programDirectory, place]),
  );
  const socket = join(cacheFolder(env, "compilers"), name.slice(0, 16));
  return Buffer.byteLength(socket) <= LONGEST_SOCKET_BYTES && ensurePrivateFolder(dirname(socket)) ? socket : undefined;
}

/** Returns a connection to the new process, which takes the socket over from any other. */
export function startResident(settings: CompileSettings, env: Environment, socket: string): Duplex {
  const args = [...COMPILER_FLAGS, settings.compileScript, "resident", socket, settings.nodeVersion ?? ""];
  const child = spawn(settings.node, args, {
    cwd: settings.programDirectory,
    env: {
      ...Object.fromEntries(PASSED_VARIABLES.map((name) => [name, env[name]])),
      NODE_OPTIONS: settings.nodeOptions,
    },
    detached: true,
    stdio: ["ignore", "ignore", "ignore", "pipe"],
  });
  const connection = child.stdio[3] as Duplex;
  child.on("error", () => connection.destroy()).unref();
  return connection;
}
