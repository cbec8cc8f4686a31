import { createHash } from "node:crypto";
import { GetObjectCommand, type GetObjectRequest } from "@aws-sdk/client-s3";
import { describeNetworkFailure } from "@purlin/http";
import { createAgent } from "@purlin/http/agent";
import { isPurlinError, messageOf, PurlinError } from "@purlin/model";
import { assertSize, parseState, type State } from "../state.js";
import { connect } from "./clients.js";
import type { S3Options } from "./options.js";

export async function readS3State(options: S3Options, abortSignal: AbortSignal | undefined): Promise<State> {
  const name = `s3://${options.bucket}/${options.key}`;
  const agent = createAgent(options.network);
  const chunks: Buffer[] = [];
  try {
    const client = await connect(options, agent, abortSignal);
    const { Body, ContentLength = 0 } = await client.send(new GetObjectCommand(requestOf(options)), { abortSignal });
    assertSize(ContentLength, name);
    let size = 0;
    for await (const chunk of Body as AsyncIterable<Buffer>) {
      assertSize((size += chunk.length), name);
      chunks.push(chunk);
    }
  } catch (error) {
    if (abortSignal?.aborted) throw new PurlinError("CANCELLED", "cancelled");
    throw isPurlinError(error) ? error : failureOf(error, name, options);
  } finally {
    agent.destroy();
  }
  return parseState(Buffer.concat(chunks), name);
}

function requestOf({ bucket, key, customerKey }: S3Options): GetObjectRequest {
  return {
    Bucket: bucket,
    Key: key,
    ...(customerKey && {
      SSECustomerAlgorithm: "AES256",
      SSECustomerKey: customerKey,
      SSECustomerKeyMD5: createHash("md5").update(customerKey, "base64").digest("base64"),
    }),
  };
}

/** Gives the code of a server's answer and not its text, which may repeat a request's credentials or hold the state. */
function failureOf(error: unknown, name: string, { network, endpoints }: S3Options): PurlinError {
  const { name: code = "", $metadata } = error as { name?: string; $metadata?: { httpStatusCode?: number } };
  const status = $metadata?.httpStatusCode;
  const failed = (reason: string, hint: string, isDenied = false): PurlinError =>
    new PurlinError(isDenied ? "STORE_DENIED" : "STORE_FAILED", `${name} cannot be read: ${reason}`, { hint });
  if (code === "NoSuchKey") return new PurlinError("TERRAFORM_STATE_NOT_FOUND", `${name} does not exist`);
  const unreachable = describeNetworkFailure(error, network, endpoints.s3);
  if (unreachable) return failed(unreachable.reason, unreachable.hint);
  const [line = ""] = messageOf(error).split("\n");
  if (/^(Credentials|Token)ProviderError$/.test(code))
    return failed(line, "Set AWS_PROFILE or AWS_ACCESS_KEY_ID, or sign in with `aws sso login`.", true);
  if (status === undefined) return failed(line, "Check the backend's settings.");
  const reason = `the server answered ${status}${/^(?!.*Error$|Unknown$)\w{1,60}$/.test(code) ? ` (${code})` : ""}`;
  if (status === 401 || status === 403)
    return failed(reason, "Check the credentials, and that they may get this object and assume the role.", true);
  if (status >= 500) return failed(reason, "Run the command again later.");
  return failed(reason, "Check the bucket, the region, the endpoints and sse_customer_key.");
}
