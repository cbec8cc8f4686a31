name: ${PROJECT}
description: ${DESCRIPTION}
runtime: python
template:
  description: A Python program
