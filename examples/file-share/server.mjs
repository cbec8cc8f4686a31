// Serves the folder `files` beside it to this machine, for any user name with the right password.
import { createHash, timingSafeEqual } from "node:crypto";
import { readdir, readFile } from "node:fs/promises";
import { createServer } from "node:http";
import { join } from "node:path";

const folder = join(import.meta.dirname, "files");
const { port, password } = JSON.parse(await readFile(join(import.meta.dirname, "settings.json"), "utf8"));
const digest = (text) => createHash("sha256").update(text).digest();

createServer(async (request, response) => {
  const given = Buffer.from(request.headers.authorization?.slice("Basic ".length) ?? "", "base64").toString();
  if (!timingSafeEqual(digest(given.slice(given.indexOf(":") + 1)), digest(password))) {
    return response.writeHead(401, { "www-authenticate": "Basic" }).end();
  }
  const names = (await readdir(folder, { withFileTypes: true }))
    .filter((entry) => entry.isFile())
    .map(({ name }) => name);
  const name = names.find((candidate) => request.url === `/${encodeURIComponent(candidate)}`);
  response.writeHead(name || request.url === "/" ? 200 : 404, { "content-type": "text/plain; charset=utf-8" });
  response.end(
    name ? await readFile(join(folder, name)) : names.map((each) => `/${encodeURIComponent(each)}\n`).join(""),
  );
}).listen(port, "127.0.0.1", () => console.log(`Sharing ${folder} at http://127.0.0.1:${port}/`));
