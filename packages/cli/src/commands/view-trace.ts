import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { messageOf, PurlinError } from "@purlin/model";
import type { Basics, Handlers } from "../command.js";
import { parseTrace } from "../diagnosis/spans.js";
import { tracePage } from "../diagnosis/trace-page.js";
import { readUserFile, writeUserFile } from "../files.js";

const DEFAULT_PORT = 8008;

export const viewTrace: Handlers<"view-trace", Basics>["view-trace"] = async (
  basics,
  { port = DEFAULT_PORT, out },
  [file = ""],
) => {
  const page = tracePage(parseTrace(await readUserFile(basics, file), file));
  if (out !== undefined) return writeUserFile(basics, out, page, { mayHoldSecrets: false });
  const server = createServer((_, response) =>
    response.writeHead(200, { "content-type": "text/html; charset=utf-8" }).end(page),
  );
  try {
    await once(server.listen(port, "127.0.0.1"), "listening");
  } catch (error) {
    throw new PurlinError("USAGE", `the page cannot be served: ${messageOf(error)}`, { hint: "Name another port." });
  }
  basics.terminal.print(
    `Open http://127.0.0.1:${(server.address() as AddressInfo).port} in a browser. Press Ctrl-C to stop.`,
  );
  await once(process, "SIGINT");
};
