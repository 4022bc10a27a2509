from django.apps import AppConfig


class ConnectedAppsConfig(AppConfig):
    name = "handrail.connected_apps"
    label = "mcp"
