import { asFolder, at, badReply, isText, secureUrl } from "./answers.js";
import type { Server } from "./server.js";

/** Returns where a host serves providers or modules. A `host` block of the CLI configuration replaces its own answer. */
export async function discover(server: Server, host: string, kind: "provider" | "module"): Promise<URL> {
  const name = `${kind}s.v1`;
  const url = secureUrl(`https://${host}/.well-known/terraform.json`);
  const [services] = server.config.forHost("host", host)?.blocks("services") ?? [];
  const service = services ? services.body.text(name) : at(await server.json(url, host), name);
  if (isText(service)) return asFolder(secureUrl(service, url));
  if (services) throw services.body.error(`these services have no "${name}"`);
  throw badReply(url, `it is not a ${kind} registry`, `Check the host in the ${kind}'s address.`);
}
