import { PolicyPack } from "@pulumi/policy";

new PolicyPack("${PROJECT}", {
  policies: [
    {
      name: "lower-case-names",
      description: "Resources have names in lower case.",
      enforcementLevel: "advisory",
      validateResource({ name }, report) {
        if (name !== name.toLowerCase()) report(`Call it ${name.toLowerCase()}.`);
      },
    },
  ],
});
