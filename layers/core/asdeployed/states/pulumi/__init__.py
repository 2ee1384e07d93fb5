"""Pulumi's resources, read as those of the Terraform provider that its AWS plugin wraps."""
