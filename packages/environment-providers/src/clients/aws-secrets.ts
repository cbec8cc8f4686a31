import { GetSecretValueCommand, SecretsManagerClient } from "@aws-sdk/client-secrets-manager";
import { Concealed, type Plain } from "@purlin/environments";
import { failure, fetchEach, type Session } from "../session.js";
import { type AwsLogin, createAwsClient } from "./aws-settings.js";

interface Inputs {
  readonly region: string;
  readonly login: AwsLogin;
  readonly get: Readonly<Record<string, { secretId: string; versionId?: string; versionStage?: string }>>;
}

/** A binary secret is given in base64. */
export async function getSecrets(inputs: Inputs, session: Session): Promise<Plain> {
  const client = await createAwsClient((each) => new SecretsManagerClient(each), "SECRETS_MANAGER", inputs, session);
  return fetchEach(inputs.get, async ({ secretId: SecretId, versionId: VersionId, versionStage: VersionStage }) => {
    const answer = await client.send(new GetSecretValueCommand({ SecretId, VersionId, VersionStage }));
    const text = answer.SecretString ?? (answer.SecretBinary && Buffer.from(answer.SecretBinary).toString("base64"));
    if (text === undefined) throw failure("the answer holds no secret");
    return new Concealed(text);
  });
}
