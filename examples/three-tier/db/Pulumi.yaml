name: db
runtime:
  name: python
  options:
    virtualenv: venv
