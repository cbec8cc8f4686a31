// Kubernetes' API server, and the etcd that it keeps its objects in.
import { conda, type Install } from "./commands.js";

export const INSTALLS: Readonly<Record<string, Install>> = {
  kubernetes: { commands: [conda("kubernetes", "kubernetes-server=1.34.3", "etcd")] },
};
