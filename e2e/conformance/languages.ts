// How each language is set up. Installing is most of a test's cost, so tests share what they can.
import { execFileSync } from "node:child_process";
import { symlinkSync, writeFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { CACHES } from "../support/tool-paths.js";
import { tool } from "./tools.js";

export interface Setup {
  /** Of the host, and so of all that it runs. */
  readonly env?: Readonly<Record<string, string>>;
  /** An installed core SDK, which projects link to in place of the published one. */
  readonly core?: string;
  /** SDKs are generated into each project, and are not packed. */
  readonly local?: boolean;
}

export interface Language {
  /** The value of `runtime:` in the policy packs and providers of `fixtures`. */
  readonly runtime: string;
  /** The tests that make no sense for it. */
  readonly leavesOut?: RegExp;
  /** All projects lie below `root`. With `fullInstall` each installs its dependencies as a user's would. */
  setUp(root: string, fullInstall: boolean): Setup;
}

const onPath = (folder: string): string => [tool(folder), process.env.PATH].join(delimiter);

export const LANGUAGES = {
  nodejs: {
    runtime: "{ name: nodejs, options: { typescript: false } }",
    setUp(root, fullInstall) {
      const env = {
        PATH: onPath("node/bin"),
        NODE_COMPILE_CACHE: tool("node-compile-cache"),
        npm_config_cache: CACHES.npm_config_cache ?? "",
        npm_config_prefer_offline: "true",
        npm_config_audit: "false",
        npm_config_fund: "false",
        npm_config_update_notifier: "false",
      };
      if (fullInstall) return { env };
      // Development dependencies are found here, above the projects.
      symlinkSync(tool("npm/node_modules"), join(root, "node_modules"));
      return { env: { ...env, npm_config_omit: "dev" }, core: tool("npm/node_modules/@pulumi/pulumi") };
    },
  },
  python: {
    runtime: "python",
    setUp(root, fullInstall) {
      const wheels = tool("wheels");
      if (fullInstall)
        return { env: { PIP_NO_INDEX: "1", PIP_FIND_LINKS: wheels, PIP_DISABLE_PIP_VERSION_CHECK: "1" } };
      // The host chooses uv below a lock file, and uv makes an environment of hard links.
      writeFileSync(join(root, "uv.lock"), "");
      const offline = { UV_OFFLINE: "1", UV_FIND_LINKS: wheels, UV_CACHE_DIR: tool("uv") };
      return { env: { PATH: onPath("python/bin"), ...offline, UV_PYTHON: tool("python/bin/python") } };
    },
  },
  go: {
    runtime: "go",
    setUp() {
      const [GOCACHE = "", GOMODCACHE = ""] = execFileSync("go", ["env", "GOCACHE", "GOMODCACHE"], {
        encoding: "utf8",
      }).split("\n");
      return { env: { GOCACHE, GOMODCACHE, GOTOOLCHAIN: "local", CGO_ENABLED: "0" } };
    },
  },
  pcl: { runtime: "pcl", leavesOut: /^(policy|provider)-/, setUp: () => ({}) },
} satisfies Record<string, Language>;

export type LanguageName = keyof typeof LANGUAGES;

export function isLanguage(word: string): word is LanguageName {
  return Object.hasOwn(LANGUAGES, word);
}
