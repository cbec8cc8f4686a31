import { GetParameterCommand, ParameterNotFound, SSMClient } from "@aws-sdk/client-ssm";
import { Concealed, type Plain } from "@purlin/environments";
import { failure, fetchEach, type Session } from "../session.js";
import { type AwsLogin, createAwsClient } from "./aws-settings.js";

interface Inputs {
  readonly region: string;
  readonly login: AwsLogin;
  readonly get: Readonly<Record<string, { name: string; decrypt?: boolean }>>;
}

/** A StringList is a list, and only a SecureString is secret. */
export async function getParameters(inputs: Inputs, session: Session): Promise<Plain> {
  const client = await createAwsClient((settings) => new SSMClient(settings), "SSM", inputs, session);
  return fetchEach(inputs.get, async ({ name, decrypt }) => {
    const answer = await client
      .send(new GetParameterCommand({ Name: name, WithDecryption: decrypt }))
      .catch((error: unknown) => {
        // This error comes with no message.
        throw error instanceof ParameterNotFound ? failure(`there is no parameter ${name}`) : error;
      });
    const { Type: type, Value: text } = answer.Parameter ?? {};
    if (text === undefined) throw failure("the answer holds no parameter");
    if (type !== "SecureString") return type === "StringList" ? text.split(",") : text;
    // Its ciphertext would be deployed in the place of its value.
    if (decrypt === undefined) throw failure("it is a SecureString", "Add `decrypt: true`.");
    return new Concealed(text);
  });
}
