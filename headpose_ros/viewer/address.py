"""Where the page is served, unless the user says otherwise."""

VIEW_HOST, VIEW_PORT = "127.0.0.1", 8080
