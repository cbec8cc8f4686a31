import { join, resolve } from "node:path";
import type { JsonObject } from "@purlin/model";
import type { Environment } from "@purlin/plugin-kit";
import { assertPeersInstalled } from "@purlin/plugin-kit/installation";
import { readStateFile } from "./file.js";
import { s3OptionsOf } from "./s3/options.js";
import { invalidBackend, Settings } from "./settings.js";
import type { State } from "./state.js";

const AWS_SDK = ["@aws-sdk/client-s3", "@aws-sdk/client-sts", "@aws-sdk/credential-provider-ini", "@smithy/core"];

export interface Backend {
  /** `local` or `s3`. Any other is refused. */
  readonly type: string;
  /** As in a `backend` block, or in the `config` of `terraform_remote_state`. */
  readonly settings: JsonObject;
  /** `default` if it is absent. */
  readonly workspace?: string | undefined;
  /** The folder that paths in the settings are relative to. */
  readonly directory: string;
  readonly env: Environment;
  readonly signal?: AbortSignal | undefined;
}

/** Reads a workspace's state. It takes no lock, and writes nothing. */
export async function readBackendState(backend: Backend): Promise<State> {
  const { type, settings, workspace = "default", directory, env, signal } = backend;
  if (!/^[\w.~$&+=:@-]+$/.test(workspace) || /^\.\.?$/.test(workspace))
    throw invalidBackend(`"${workspace}" is not a name for a workspace`, "`tofu workspace list` lists them.");
  if (type === "local") return readStateFile(resolve(directory, localPath(settings, workspace)));
  if (type !== "s3")
    throw invalidBackend(
      `the backend "${type}" cannot be read, only "local" and "s3"`,
      "Write its state to a file with `tofu state pull`, and read that.",
    );
  const options = s3OptionsOf(settings, workspace, directory, env);
  assertPeersInstalled(import.meta.url, AWS_SDK, "a Terraform state in S3");
  return (await import("./s3/read.js")).readS3State(options, signal);
}

function localPath(values: JsonObject, workspace: string): string {
  const settings = new Settings(values, ["path", "workspace_dir"]);
  if (workspace === "default") return settings.text("path") || "terraform.tfstate";
  return join(settings.text("workspace_dir") || "terraform.tfstate.d", workspace, "terraform.tfstate");
}
