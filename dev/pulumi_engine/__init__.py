"""Pulumi's real engine against the sandbox, with stand-ins for its `aws` and `awsx` plugins."""
