from django.apps import AppConfig


class TracesConfig(AppConfig):
    name = "handrail.traces"
    label = "otlp"
