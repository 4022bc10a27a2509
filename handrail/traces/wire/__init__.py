"""OTLP's requests and replies, in protobuf and in JSON."""
