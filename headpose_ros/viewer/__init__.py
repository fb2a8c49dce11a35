"""The room in a browser, live or stored, on viser."""
