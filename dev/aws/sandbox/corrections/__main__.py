"""Runs ministack, in its own environment, with the corrections that cannot be made from the front."""

from importlib import import_module

from . import balancers, buckets, connections, iam, layers

app = import_module("ministack.app")
balancers.install()
buckets.install()
connections.install()
iam.install()
layers.install()
app.main()
