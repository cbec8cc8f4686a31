name: ${PROJECT}
description: ${DESCRIPTION}
runtime: python
packages:
  machine: machine
template:
  description: A Python program
