// Finds an environment: in a file, or on the server if the backend is one.
import { relative } from "node:path";
import { formatName, type Name } from "@purlin/environments";
import { PurlinError } from "@purlin/model";
import { isServerUrl, type Workspace } from "../workspace.js";
import { EnvironmentFile } from "./file.js";
import { Folder } from "./folder.js";
import { EnvironmentServer } from "./server.js";

export class Catalog {
  readonly folder: Folder;

  constructor(
    readonly workspace: Workspace,
    readonly server?: EnvironmentServer,
  ) {
    this.folder = Folder.near(workspace);
  }

  /** A self-managed backend is not opened. */
  static async open(workspace: Workspace, organization?: string): Promise<Catalog> {
    if (!isServerUrl(await workspace.backendUrl())) return new Catalog(workspace);
    const backend = await workspace.backend();
    return new Catalog(
      workspace,
      new EnvironmentServer(workspace, backend, organization ?? backend.info.defaultOrganization),
    );
  }

  fileAt(name: Name, path: string): EnvironmentFile {
    return new EnvironmentFile(this.workspace, this.folder, `${name.project}/${name.name}`, path);
  }

  /** A name with an organization is always a server's. That server is not asked whether it has the name. */
  async locate(name: Name): Promise<EnvironmentFile | EnvironmentServer> {
    const { server, folder, workspace } = this;
    const path = name.organization === undefined ? folder.find(name) : undefined;
    if (path === undefined) {
      if (server) return server;
      const expected = relative(workspace.options.cwd, folder.newPath(name));
      const reason = name.organization === undefined ? `${expected} does not exist` : "only a server has organizations";
      throw new PurlinError("ENVIRONMENT_NOT_FOUND", `there is no environment ${formatName(name)}: ${reason}`);
    }
    const file = this.fileAt(name, path);
    if (server && (await server.exists(name)))
      throw new PurlinError(
        "ENVIRONMENT_AMBIGUOUS",
        `${file.name} is both ${file.shown} and an environment on ${server.url}`,
      );
    if (name.version === undefined) return file;
    throw new PurlinError("ENVIRONMENT_NOT_FOUND", `${file.name} is a file, which has no versions`, {
      hint: "Leave out the version. Its history is in version control.",
    });
  }

  async requireServer(name: Name, what: string): Promise<EnvironmentServer> {
    const place = await this.locate({ ...name, version: undefined });
    if (place instanceof EnvironmentServer) return place;
    throw new PurlinError("BACKEND_UNSUPPORTED", `${what} are kept by a server, and ${place.name} is a file`, {
      hint: "Its history is in version control.",
    });
  }
}
