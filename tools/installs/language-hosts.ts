// Pulumi's plugins for YAML and Java, with the Java SDK. They take minutes to compile.
import { IS_LONG } from "../../e2e/support/sample.js";
import { HOSTS, MAVEN_REPOSITORY } from "../../e2e/languages/published-hosts.js";
import { at, type Install, read } from "./commands.js";

const YAML = "github.com/pulumi/pulumi-yaml/cmd";
const JAVA = "github.com/pulumi/pulumi-java";
const BUILD = ["build", "-mod=mod", "-buildvcs=false", "-ldflags=-s -w"];
const MAVEN = ["--quiet", `-Dmaven.repo.local=${MAVEN_REPOSITORY}`, "--file", at("java-program/pom.xml")];

export const INSTALLS: Readonly<Record<string, Install>> = IS_LONG
  ? {
      yaml: {
        commands: [
          ["go", "install", ...["language", "converter"].map((kind) => `${YAML}/pulumi-${kind}-yaml@v${HOSTS.yaml}`)],
        ],
      },
      // Its module has `replace` lines, which `go install` refuses, so one of ours requires it.
      "java-host": {
        files: { "java-host/go.mod": `module host\n\ngo 1.25.8\n\nrequire ${JAVA} v${HOSTS.java}\n` },
        commands: [["go", "-C", at("java-host"), ...BUILD, "-o", "bin/", `${JAVA}/pkg/cmd/pulumi-language-java`]],
      },
      // This fills the local repository with the SDK, and with the plugins of Maven that the host runs.
      "java-sdk": {
        files: {
          "java-program/pom.xml": read("e2e/fixtures/languages/java/pom.xml"),
          "java-program/src/main/java/App.java": "public class App { public static void main(String[] args) {} }\n",
        },
        commands: [["mvn", ...MAVEN, "compile", "exec:java"]],
      },
    }
  : {};
