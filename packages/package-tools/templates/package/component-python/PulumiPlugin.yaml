runtime: python
template:
  description: Components in Python
