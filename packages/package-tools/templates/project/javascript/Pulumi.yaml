name: ${PROJECT}
description: ${DESCRIPTION}
runtime:
  name: nodejs
  options:
    typescript: false
packages:
  machine: machine
template:
  description: A JavaScript program
