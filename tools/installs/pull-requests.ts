// A real Gitea, GitHub's description of its API, and jq for the scripts in `integrations`.
import { conda, type Install, npm } from "./commands.js";

export const INSTALLS: Readonly<Record<string, Install>> = {
  gitea: { commands: [conda("gitea", "gitea=1.25.5")] },
  jq: { commands: [conda("jq", "jq")] },
  "github-api": { commands: [npm("github-api", "@octokit/openapi@24.0.0")] },
};
