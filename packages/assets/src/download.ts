// Few programs have a remote asset, so this file is loaded on demand.
import { describeNetworkFailure, type NetworkSettings } from "@purlin/http";
import { createDispatcher, type Dispatcher, fetch, type Response } from "@purlin/http/dispatcher";
import { messageOf } from "@purlin/model";
import pRetry, { AbortError } from "p-retry";

const RETRIES = { retries: 3, minTimeout: 100, factor: 4 };

/** Makes the error for a cause, and for a next step if there is a particular one. */
type Failure = (cause: string, hint?: string) => Error;

/** Returns the body. Tries again after a network error that may pass, or a status of 500 and above. */
export async function download(
  url: URL,
  network: NetworkSettings,
  failure: Failure,
): Promise<AsyncIterable<Uint8Array> | Uint8Array[]> {
  const dispatcher = createDispatcher(network);
  async function attempt(): Promise<Response> {
    const response = await request(url, dispatcher).catch((error: Error) => {
      const known = describeNetworkFailure(error, network, url);
      const failed = failure(known?.reason ?? messageOf(error.cause ?? error), known?.hint);
      throw known?.isPermanent === false ? failed : new AbortError(failed);
    });
    if (response.ok) return response;
    await response.body?.cancel();
    const error = failure(`the server answered ${response.status}`);
    throw response.status >= 500 ? error : new AbortError(error);
  }
  try {
    return (await pRetry(attempt, RETRIES)).body ?? [];
  } finally {
    // It closes once the body has been read.
    dispatcher.close().catch(() => undefined);
  }
}

/** `fetch` refuses credentials in an address, so they move to a header. */
function request(url: URL, dispatcher: Dispatcher): Promise<Response> {
  if (!url.username && !url.password) return fetch(url, { dispatcher });
  const credentials = Buffer.from(decodeURIComponent(`${url.username}:${url.password}`)).toString("base64");
  const bare = Object.assign(new URL(url), { username: "", password: "" });
  return fetch(bare, { dispatcher, headers: { authorization: `Basic ${credentials}` } });
}
