import { tmpdir } from "node:os";
import { join } from "node:path";

/** Outside the clone, so that clones share it, and so that PostgreSQL can reach it as another user than root. */
export const TOOLS: string = process.env.PURLIN_TEST_TOOLS ?? join(tmpdir(), "purlin-test-tools");

/** The ends of the range of SDKs that Purlin supports. The newest for Go is the template's. */
export const SDKS = {
  oldest: { node: "3.125.0", python: "3.125.0", go: "3.125.0" },
  newest: { node: "3.280.0", python: "3.272.0" },
} as const;

/** The tools fill these when they are installed, so that tests install packages without a registry. */
export const CACHES: Readonly<Record<string, string>> = {
  npm_config_cache: join(TOOLS, "caches/npm"),
  npm_config_store_dir: join(TOOLS, "caches/pnpm-store"),
  npm_config_cache_dir: join(TOOLS, "caches/pnpm"),
  YARN_CACHE_FOLDER: join(TOOLS, "caches/yarn"),
  UV_CACHE_DIR: join(TOOLS, "caches/uv"),
};

export const WHEELS: string = join(TOOLS, "wheels");
