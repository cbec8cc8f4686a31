name: ${PROJECT}
description: ${DESCRIPTION}
runtime: nodejs
packages:
  machine: machine
template:
  description: A TypeScript program
