import { jest } from "@jest/globals";
import { createClient, createNetwork } from "@purlin/protocol";
import { ComponentDefinition } from "@purlin/protocol/purlin/v1/component";
import { serveComponent, type Telemetry } from "../src/index.js";

const { argv } = process;
afterEach(() => {
  jest.restoreAllMocks();
  Object.assign(process, { argv, exitCode: undefined });
});

/** Plays the parent of this process. Resolves to the first line on that stream. */
function firstLine(stream: "stdout" | "stderr"): Promise<string> {
  process.argv = ["node", "/modules/language-fake/dist/main.js", "--flag"];
  jest.spyOn(process, "exit").mockImplementation(() => undefined as never);
  return new Promise((resolve) => {
    for (const name of ["stdout", "stderr"] as const) {
      jest.spyOn(process[name], "write").mockImplementation((text, done) => {
        if (name === stream) resolve(String(text).trim());
        (done as unknown as (() => void) | undefined)?.();
        return true;
      });
    }
  });
}

test.each([
  ["loopback", /^\d+$/],
  ["token", /^\w+@127\.0\.0\.1:\d+$/],
] as const)(
  "with %s, a component announces itself, answers the handshake, and closes on a signal",
  async (reach, line) => {
    const announced = firstLine("stdout");
    const events: string[] = [];
    const telemetry = { observe: (network) => network, close: async () => void events.push("flushed") } as Telemetry;
    const served = serveComponent(
      ({ args }) => ({ services: [], capabilities: args, close: async () => void events.push("closed") }),
      reach,
      async (_, service) => (events.push(service), telemetry),
    );
    expect(await announced).toMatch(line);
    const channel = createNetwork().connect((await announced).replace(/^\d+$/, "127.0.0.1:$&"));
    expect(await createClient(ComponentDefinition, channel).handshake({})).toEqual({
      minProtocolVersion: 1,
      maxProtocolVersion: 1,
      capabilities: ["--flag"],
    });
    channel.close();
    process.emit("SIGTERM");
    await served;
    expect([events, process.exitCode]).toEqual([["language-fake", "closed", "flushed"], undefined]);
    expect(process.exit).toHaveBeenCalled();
  },
);

test("a component that cannot start prints one line and fails", async () => {
  const printed = firstLine("stderr");
  await serveComponent(() => Promise.reject(new Error("no licence")), "loopback");
  expect([await printed, process.exitCode]).toEqual(["error: no licence", 1]);
});
