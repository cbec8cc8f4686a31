description: A policy pack in Python
version: 0.1.0
runtime: python
