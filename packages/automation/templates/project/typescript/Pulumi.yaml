name: ${PROJECT}
description: ${DESCRIPTION}
runtime: nodejs
template:
  description: A TypeScript program
