// Loaded before the SDK on Bun. The HTTP/2 server of Bun 1.3 announces server push, which RFC 9113 forbids a server to do.
// Node hangs up on that, so the engine could not call a plugin, a transform or a hook.
import http2, { type ServerOptions } from "node:http2";

http2.createServer = new Proxy(http2.createServer, {
  apply(createServer, self, args: unknown[]): unknown {
    const [given, ...rest] = typeof args[0] === "function" ? [{}, ...args] : args;
    const options = given as ServerOptions | undefined;
    const settings = { ...options?.settings, enablePush: false };
    return Reflect.apply(createServer, self, [{ ...options, settings }, ...rest]);
  },
});
