import { AssumeRoleCommand, AssumeRoleWithWebIdentityCommand, STSClient } from "@aws-sdk/client-sts";
import { Concealed, type Plain } from "@purlin/environments";
import { secondsOf } from "../schemas.js";
import { failure, type Session } from "../session.js";
import { type AwsLogin, createAwsClient } from "./aws-settings.js";

interface Role {
  readonly roleArn: string;
  readonly sessionName: string;
  readonly duration?: string;
  readonly policyArns?: readonly string[];
  readonly subjectAttributes?: readonly string[];
}

export async function logIn(inputs: { static?: AwsLogin; oidc?: Role }, session: Session): Promise<Plain> {
  const login = inputs.static ?? (await (inputs.oidc ? assume(inputs.oidc, session) : ambientLogin(session)));
  const { accessKeyId, secretAccessKey, sessionToken } = login;
  return new Concealed({ accessKeyId, secretAccessKey, sessionToken });
}

function createSts(session: Session, login?: AwsLogin): Promise<STSClient> {
  const region = session.env.AWS_REGION || session.env.AWS_DEFAULT_REGION || "us-east-1";
  return createAwsClient((settings) => new STSClient(settings), "STS", { region, login }, session);
}

async function assume(role: Role, session: Session): Promise<AwsLogin> {
  const { roleArn, sessionName, duration, policyArns, subjectAttributes } = role;
  const token = await session.identityToken({ cloud: "aws", audience: "sts.amazonaws.com", subjectAttributes });
  const request = {
    RoleArn: roleArn,
    RoleSessionName: sessionName,
    // Without one, STS gives an hour, which every role allows.
    DurationSeconds: duration === undefined ? undefined : secondsOf(duration),
    PolicyArns: policyArns?.map((arn) => ({ arn })),
  };
  // The call with a token is not signed. The empty keys keep the SDK from looking for any.
  const sts = await createSts(session, token ? { accessKeyId: "", secretAccessKey: "" } : await ambientLogin(session));
  const { Credentials: given } = token
    ? await sts.send(new AssumeRoleWithWebIdentityCommand({ ...request, WebIdentityToken: token }))
    : await sts.send(new AssumeRoleCommand(request));
  if (!given?.AccessKeyId || !given.SecretAccessKey) throw failure(`STS gave no credentials for ${roleArn}`);
  return { accessKeyId: given.AccessKeyId, secretAccessKey: given.SecretAccessKey, sessionToken: given.SessionToken };
}

async function ambientLogin(session: Session): Promise<AwsLogin> {
  session.allowAmbientCredentials("`static` or `oidc`");
  const { env } = session;
  const { AWS_ACCESS_KEY_ID: accessKeyId, AWS_SECRET_ACCESS_KEY: secretAccessKey } = env;
  if (accessKeyId && secretAccessKey)
    return { accessKeyId, secretAccessKey, sessionToken: env.AWS_SESSION_TOKEN || undefined };
  const { config } = await createSts(session);
  return config.credentialDefaultProvider({
    profile: env.AWS_PROFILE || env.AWS_DEFAULT_PROFILE || undefined,
    filepath: env.AWS_SHARED_CREDENTIALS_FILE || undefined,
    configFilepath: env.AWS_CONFIG_FILE || undefined,
    clientConfig: { requestHandler: config.requestHandler },
  })();
}
