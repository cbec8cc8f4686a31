import type { Agent } from "node:http";
import { withProcessVariables } from "@purlin/http";
import { isEnabled } from "@purlin/plugin-kit";
import type { Session } from "../session.js";

export interface AwsLogin {
  readonly accessKeyId: string;
  readonly secretAccessKey: string;
  readonly sessionToken?: string | undefined;
}

export interface AwsSettings {
  readonly region: string;
  readonly endpoint: string | undefined;
  readonly credentials: AwsLogin | undefined;
  readonly requestHandler: { readonly httpAgent: Agent; readonly httpsAgent: Agent };
}

/** `service` is its name in the variable `AWS_ENDPOINT_URL_<SERVICE>`. */
export async function createAwsClient<Client>(
  create: (settings: AwsSettings) => Client,
  service: string,
  { region, login }: { readonly region: string; readonly login?: AwsLogin | undefined },
  session: Session,
): Promise<Client> {
  const { env } = session;
  const agent = await session.agent({ env, authorities: { setting: "AWS_CA_BUNDLE", path: env.AWS_CA_BUNDLE } });
  const configured = env[`AWS_ENDPOINT_URL_${service}`] || env.AWS_ENDPOINT_URL || undefined;
  const settings = {
    region,
    endpoint: isEnabled(env, "AWS_IGNORE_CONFIGURED_ENDPOINT_URLS") ? undefined : configured,
    credentials: login && { ...login },
    requestHandler: { httpAgent: agent, httpsAgent: agent },
  };
  // On Node 20 the SDK warns about its own future releases. Its only switch is a variable, which it reads here.
  return withProcessVariables({ AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED: "true" }, () => create(settings));
}
