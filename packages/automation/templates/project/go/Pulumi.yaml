name: ${PROJECT}
description: ${DESCRIPTION}
runtime: go
template:
  description: A Go program
