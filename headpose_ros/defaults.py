"""What the command line's help shows of the settings, kept apart since pydantic loads slowly."""

VIEW_HOST, VIEW_PORT = "127.0.0.1", 8080
ABOUT_MIN_CONFIDENCE = "The least probability at which a look counts for an episode of attention."
