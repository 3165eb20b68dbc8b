"""A folder for PYTHONPATH. It is a package so that mypy tells its module from the hook's."""
