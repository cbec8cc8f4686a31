runtime: nodejs
template:
  description: Components in TypeScript
