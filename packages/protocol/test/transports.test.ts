import { Client, credentials } from "@grpc/grpc-js";
import { afterEach, describe, expect, test } from "@jest/globals";
import { PurlinError } from "@purlin/model";
import { EngineDefinition } from "../src/generated/pulumi/engine.js";
import { ResourceProviderDefinition } from "../src/generated/pulumi/provider.js";
import { BackendDefinition } from "../src/generated/purlin/v1/backend.js";
import { AsyncQueue, createClient, createNetwork, implement, RpcError, StatusCode, UNENCODED } from "../src/index.js";

const PRINTABLE = String.fromCharCode(...Array.from({ length: 95 }, (_, index) => 32 + index));

const cleanups = [];
afterEach(async () => {
  for (const cleanup of cleanups.splice(0)) await cleanup();
});

function signalled() {
  let resolve;
  const promise = new Promise((settle) => (resolve = settle));
  return { promise, resolve };
}

async function collect(stream) {
  const items = [];
  for await (const item of stream) items.push(item);
  return items;
}

test("calls beyond the limit wait in the client, until those that are open stall", async () => {
  const network = createNetwork();
  const arrivals = [];
  const last = signalled();
  const service = implement(ResourceProviderDefinition, {
    async invoke({ tok }) {
      arrivals.push(performance.now());
      if (tok === "5") last.resolve();
      await last.promise;
      return {};
    },
  });
  const listener = await network.listen([service], "loopback", { callsAtOnce: 4 });
  const channel = network.connect(listener.address);
  cleanups.push(() => channel.close(), listener.close);
  const client = createClient(ResourceProviderDefinition, channel);
  const started = performance.now();
  await Promise.all(Array.from({ length: 6 }, (_, at) => client.invoke({ tok: String(at) })));
  expect(arrivals[4] - started).toBeGreaterThan(500);
}, 60_000);

test("a queue makes a writer wait until its reader has caught up, or has left", async () => {
  const queue = new AsyncQueue();
  const reader = queue[Symbol.asyncIterator]();
  for (const item of [1, 2, 3]) queue.push(item);
  expect(queue.whenReady(3)).toBeUndefined();
  let isReady = false;
  const ready = queue.whenReady(2).then(() => (isReady = true));
  expect([(await reader.next()).value, (await reader.next()).value, isReady]).toEqual([1, 2, false]);
  await reader.next();
  await ready;
  queue.push(4);
  await Promise.all([queue.whenReady(0), reader.return()]);
});

describe.each(["memory", "token", "loopback"])("over %s", (reach) => {
  async function serve(definition, handlers) {
    const network = createNetwork();
    const listener = await network.listen([implement(definition, handlers)], reach);
    const channel = network.connect(listener.address);
    cleanups.push(() => channel.close(), listener.close);
    return { client: createClient(definition, channel), listener };
  }

  test("a call carries a copy of its message, and metadata", async () => {
    const args = { list: [1, "two", null] };
    const { client } = await serve(ResourceProviderDefinition, {
      invoke: (request, context) => ({
        return: { ...request.args, shared: request.args === args, by: context.metadata.by },
      }),
    });
    const response = await client.invoke({ args }, { metadata: { by: "me" } });
    expect(response.return).toEqual({ list: [1, "two", null], shared: false, by: "me" });
  });

  test("an unencoded call has the same messages, with their defaults", async () => {
    const entriesJson = ['"é"', "1"];
    const requests = [];
    const { client } = await serve(BackendDefinition, {
      appendJournal: (request) => (requests.push(request), {}),
      readState: ({ version }) => [{ headerJson: String(version) }, { resourcesJson: entriesJson }],
    });
    await client.appendJournal({ entriesJson }, UNENCODED);
    expect(requests).toEqual([{ updateId: "", entriesJson }]);
    expect(requests[0].entriesJson).not.toBe(entriesJson);
    expect(await collect(client.readState({}, UNENCODED))).toEqual(await collect(client.readState({})));
  });

  test("values nest 200 deep, and keep `__proto__`, NaN and a leading byte-order mark", async () => {
    let deep = JSON.parse('{"__proto__": {"text": "\\ufeffa"}}');
    for (let level = 0; level < 100; level++) deep = { a: [deep] };
    const { client } = await serve(ResourceProviderDefinition, { invoke: ({ args }) => ({ return: args }) });
    const response = await client.invoke({ args: { deep, nan: NaN } });
    expect(JSON.stringify(response.return.deep)).toBe(JSON.stringify(deep));
    expect(response.return.nan).toBeNaN();
  });

  test("a message is whole after one that could not be encoded, and beside others", async () => {
    let tooDeep = {};
    for (let level = 0; level < 5000; level++) tooDeep = { tooDeep };
    const { client } = await serve(ResourceProviderDefinition, { invoke: ({ args }) => ({ return: args }) });
    await expect(client.invoke({ tok: "half", args: tooDeep })).rejects.toThrow("nest");
    const texts = ["a".repeat(2_000_000), "b".repeat(900), "c"];
    const responses = await Promise.all(texts.map((text) => client.invoke({ args: { text } })));
    expect(responses.map((response) => response.return.text)).toEqual(texts);
  });

  test("a map field keeps the key `__proto__`", async () => {
    const detailedDiff = JSON.parse('{"__proto__": {"kind": 5, "inputDiff": true}}');
    const { client } = await serve(ResourceProviderDefinition, { diff: () => ({ detailedDiff }) });
    expect(Object.entries((await client.diff({})).detailedDiff)).toEqual([["__proto__", { kind: 5, inputDiff: true }]]);
  });

  test("a value past the nesting limit is refused", async () => {
    let deep = {};
    for (let level = 0; level < 600; level++) deep = { deep };
    const { client } = await serve(ResourceProviderDefinition, { invoke: () => ({}) });
    await expect(client.invoke({ args: deep })).rejects.toMatchObject({ code: "VALUE_TOO_DEEP" });
  });

  test("errors keep their status, details, code and hint", async () => {
    const { client } = await serve(ResourceProviderDefinition, {
      check: () => Promise.reject(new PurlinError("NO_LUCK", "é went wrong", { hint: "Try again." })),
      diff: () => Promise.reject(new Error("plain")),
      create: () => Promise.reject(RpcError.withDetail(StatusCode.notFound, "half", "a.B", Uint8Array.of(7))),
    });
    await expect(client.check({})).rejects.toMatchObject({
      code: "NO_LUCK",
      message: "é went wrong",
      hint: "Try again.",
    });
    await expect(client.diff({})).rejects.toMatchObject({ status: StatusCode.unknown, message: "plain" });
    await expect(client.read({})).rejects.toMatchObject({ status: StatusCode.unimplemented });
    const error = await client.create({}).catch((thrown) => thrown);
    expect([error.status, [...error.detail("a.B")]]).toEqual([StatusCode.notFound, [7]]);
  });

  test.each([12_000, 16_384, 70_000, 600_000])("an error of %d bytes arrives whole, among others", async (size) => {
    const detail = Uint8Array.from({ length: size }, (_, index) => (index * index) % 251);
    const message = PRINTABLE + "é % 😀 " + "a tale ".repeat(size / 7);
    const { client } = await serve(ResourceProviderDefinition, {
      create: ({ name }) => {
        if (name === "short") throw new RpcError(StatusCode.notFound, name);
        if (name === "coded") throw new PurlinError("INTERNAL", message);
        throw RpcError.withDetail(StatusCode.unknown, message, "a.Detail", detail);
      },
    });
    const names = ["short", "long", "short", "coded", "long"];
    const errors = await Promise.all(names.map((name) => client.create({ name }).catch((error) => error)));
    expect(errors.map((error) => (error.message === message ? "whole" : error.message.slice(0, 10)))).toEqual(
      names.map((name) => (name === "short" ? name : "whole")),
    );
    expect([errors[3].code, Buffer.compare(errors[4].detail("a.Detail"), detail)]).toEqual(["INTERNAL", 0]);
  });

  test("a message with half of a surrogate pair still arrives", async () => {
    const { client } = await serve(EngineDefinition, { log: () => Promise.reject(new Error("cut \ud83d")) });
    await expect(client.log({})).rejects.toThrow("cut ");
  });

  test("cancelling a call reaches its handler", async () => {
    const [started, cancelled] = [signalled(), signalled()];
    const { client } = await serve(EngineDefinition, {
      log(_request, { signal }) {
        signal.addEventListener("abort", cancelled.resolve);
        started.resolve();
        return new Promise(() => {});
      },
    });
    const controller = new AbortController();
    const call = client.log({}, { signal: controller.signal });
    await started.promise;
    controller.abort();
    await expect(call).rejects.toMatchObject({ status: StatusCode.cancelled });
    await cancelled.promise;
  });

  test("a closed server is unavailable", async () => {
    const { client, listener } = await serve(EngineDefinition, { log: () => ({}) });
    await listener.close();
    await expect(client.log({})).rejects.toMatchObject({ status: StatusCode.unavailable });
  });

  test("a stream gives its messages before its error", async () => {
    const { client } = await serve(BackendDefinition, {
      *readState() {
        for (let index = 0; index < 50; index++) yield { headerJson: String(index) };
        throw new PurlinError("BROKEN", "broken");
      },
    });
    const seen = [];
    const read = async () => {
      for await (const chunk of client.readState({})) seen.push(chunk.headerJson);
    };
    await expect(read()).rejects.toMatchObject({ code: "BROKEN" });
    expect(seen).toHaveLength(50);
  });

  test("a slow reader holds the writer back, and leaving the loop stops it", async () => {
    const stopped = signalled();
    let written = 0;
    const { client } = await serve(BackendDefinition, {
      *readState() {
        try {
          for (; written < 5000; written++) yield { headerJson: "x".repeat(100_000) };
        } finally {
          stopped.resolve();
        }
      },
    });
    for await (const chunk of client.readState({})) {
      expect(chunk.headerJson).toHaveLength(100_000);
      await new Promise((resolve) => setTimeout(resolve, 200));
      break;
    }
    await stopped.promise;
    expect(written).toBeLessThan(500);
  });

  test("a request stream arrives whole and in order", async () => {
    let received;
    const { client } = await serve(BackendDefinition, {
      async replaceState(requests) {
        received = (await collect(requests)).map((request) => request.updateId);
        return {};
      },
    });
    const ids = Array.from({ length: 100 }, (_, index) => String(index));
    await client.replaceState(ids.map((updateId) => ({ updateId })));
    expect(received).toEqual(ids);
  });

  test("a request stream that breaks is never taken for a whole one", async () => {
    const [first, outcome] = [signalled(), signalled()];
    const { client } = await serve(BackendDefinition, {
      async replaceState(requests) {
        try {
          for await (const request of requests) first.resolve(request);
          outcome.resolve("whole");
        } catch {
          outcome.resolve("broken");
        }
        return {};
      },
    });
    async function* requests() {
      yield { updateId: "1" };
      await first.promise;
      throw new Error("source failed");
    }
    await expect(client.replaceState(requests())).rejects.toThrow("source failed");
    expect(await outcome.promise).toBe("broken");
  });
});

test("a listener that demands a token turns away a caller without it", async () => {
  const network = createNetwork();
  const listener = await network.listen([implement(EngineDefinition, { log: () => ({}) })], "token");
  const channel = network.connect(listener.address.split("@")[1]);
  cleanups.push(() => channel.close(), listener.close);
  await expect(createClient(EngineDefinition, channel).log({})).rejects.toMatchObject({
    status: StatusCode.unauthenticated,
  });
});

test("an error that is too long for an SDK's client reaches it shortened", async () => {
  const handlers = { log: () => Promise.reject(new PurlinError("INTERNAL", "😀!".repeat(50_000))) };
  const listener = await createNetwork().listen([implement(EngineDefinition, handlers)], "loopback");
  const client = new Client(listener.address, credentials.createInsecure(), { "grpc.enable_http_proxy": 0 });
  cleanups.push(() => client.close(), listener.close);
  const same = (bytes) => bytes;
  const error = await new Promise((resolve) =>
    client.makeUnaryRequest("/pulumirpc.Engine/Log", same, same, Buffer.alloc(0), resolve),
  );
  expect(error.details).toBe(`${"😀!".repeat(1333)}\ufffd…`);
});
