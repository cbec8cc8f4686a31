/** The versions of the Node SDK that a new project asks for. From 3.249 on it needs Node 22. */
export function nodeSdkRange(nodeVersion: string = process.versions.node): string {
  return Number.parseInt(nodeVersion) < 22 ? "~3.248.0" : "^3.248.0";
}
