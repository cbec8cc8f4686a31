name: ${PROJECT}
description: ${DESCRIPTION}
runtime: go
packages:
  machine: machine
template:
  description: A Go program
