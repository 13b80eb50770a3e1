"""A cluster with one real node, sealed in its own namespaces. It needs root."""
