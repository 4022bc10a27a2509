"""The async layer around Django, for whatever would otherwise cost a thread and a connection to wait for."""
