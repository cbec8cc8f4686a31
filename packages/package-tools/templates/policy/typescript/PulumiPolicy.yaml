description: A policy pack in TypeScript
runtime: nodejs
